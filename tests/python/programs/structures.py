"""Bends a bridge truss by finite elements, and finds its modes and a beam's deflection."""

import numpy as np

bays, span, height = 6, 4.0, 3.0
bottom = np.column_stack([span * np.arange(bays + 1), np.zeros(bays + 1)])
nodes = np.concatenate([bottom, bottom[:-1] + np.array([span / 2, height])])
low, top = np.arange(bays), bays + 1 + np.arange(bays)
triangles = np.r_["1,2,0", low, low + 1, top]
sides = np.sort(triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2), axis=1)
bars = np.unique(np.append(sides, np.c_[top[:-1], top[1:]], axis=0), axis=0)

delta = np.diff(nodes[bars], axis=1).squeeze(1)
lengths = np.hypot(*delta.T)
cosines = delta / lengths[:, None]
areas = np.select(
    [np.isclose(cosines[:, 1], 0), cosines[:, 0] * cosines[:, 1] > 0], [4e-3, 2e-3], 3e-3
)
direction = np.hstack([-cosines, cosines])
local = np.einsum("e,ei,ej->eij", 210e9 * areas / lengths, direction, direction, optimize=True)
freedoms = (2 * bars[..., None] + [0, 1]).reshape(len(bars), 4)
stiffness = np.zeros((nodes.size,) * 2)
np.add.at(stiffness, (freedoms[:, :, None], freedoms[:, None, :]), local)
np.testing.assert_allclose(stiffness, stiffness.T, atol=1e-3)

free = np.setdiff1d(np.arange(nodes.size), [0, 1, 2 * bays + 1])
loads = np.zeros_like(nodes)
loads[1:bays, 1] = -5e4
moved = np.zeros(nodes.size)
moved[free] = np.linalg.solve(stiffness[np.ix_(free, free)], loads.flat[free])
stress = 210e9 / lengths * np.vecdot(direction, moved[freedoms])
reactions = np.matvec(stiffness, moved).reshape(-1, 2)[[0, bays], 1]
worst = np.full(len(nodes), -np.inf)
np.maximum.at(worst, bars, np.abs(stress)[:, None])
ranking = np.lexsort((bars[:, 1], bars[:, 0], -np.round(np.abs(stress), -3)))

masses = np.bincount(freedoms.ravel(), np.repeat(7850 * areas * lengths / 2, 4))[free]
reduced = stiffness[free][:, free] / np.sqrt(np.multiply.outer(masses, masses))
hertz = np.sqrt(np.linalg.eigvalsh(reduced)[:4]) / (2 * np.pi)

# The deck as a beam: integrate its moment twice, and its energy by Gauss's rule.
length = span * bays
moment = np.poly1d([-0.5, length / 2, 0]) * 1e4
shape = np.polyint(moment / 4e9, 2)
shape -= np.poly1d([shape(length) / length, 0])
points, weights = np.polynomial.legendre.leggauss(4)
energy = length / 2 * weights @ moment(length / 2 * (points + 1)) ** 2 / 8e9
sag = np.polynomial.Polynomial.fit(bottom[:, 0], moved[1 : 2 * bays + 2 : 2], 4)

classes = np.digitize(np.abs(stress) / 1e6, [20, 50, 80])
RESULTS = [moved, stress, reactions, worst, ranking, hertz, shape(bottom[:, 0]), energy, classes]
RESULTS += [sag(np.linspace(0, length, 5)), np.linalg.cond(reduced), np.ptp(stress)]
