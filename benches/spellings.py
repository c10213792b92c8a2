"""Other spellings of the sample programs, each of which is to run about as fast as its original.

    python benches/programs.py --libs gpuarray --programs benches/spellings.py [--only nbody]

That prints each one's time over its original's. A spelling is named `original/how`, and takes the
original's inputs. Like the originals, these are user code, and are not to be tuned.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import sample_programs as sample
from libraries import Array, Namespace
from measuring import Arguments, Program
from numpy.random import Generator

Run = TypeVar("Run", bound=Callable[..., Any])
Arrays = tuple[Array, ...]

PROGRAMS: dict[str, Program] = {}


def spelling(name: str, **changes: Any) -> Callable[[Run], Run]:
    """Adds a function to `PROGRAMS`, with its original's entry but for `changes`."""

    def add(run: Run) -> Run:
        original = name.partition("/")[0]
        PROGRAMS[name] = sample.PROGRAMS[original] | dict(run=run, spelling_of=original) | changes
        return run

    return add


@spelling("black_scholes/mask")
def black_scholes_mask(
    xp: Namespace, spot: Array, strike: Array, years: Array, rate: float, sigma: float
) -> Arrays:
    def cdf(d: Array) -> Array:
        k = 1.0 / (1.0 + 0.2316419 * xp.abs(d))
        poly = 0.0
        for coefficient in (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153):
            poly = k * (poly + coefficient)
        tail = xp.exp(-0.5 * d**2) / math.sqrt(2 * math.pi) * poly
        positive = d > 0
        tail[positive] = 1.0 - tail[positive]
        return tail

    d1 = (xp.log(spot / strike) + (rate + 0.5 * sigma**2) * years) / (sigma * xp.sqrt(years))
    d2 = d1 - sigma * xp.sqrt(years)
    discounted = strike * xp.exp(-rate * years)
    call = spot * cdf(d1) - discounted * cdf(d2)
    return call, call - spot + discounted


@spelling("kmeans_step/masked_means")
def kmeans_masked_means(xp: Namespace, points: Array, centres: Array) -> Arrays:
    """No cluster is empty, since each centre is one of the points."""
    dist = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)
    labels = dist.argmin(axis=1)
    means = xp.stack([points[labels == k].mean(axis=0) for k in range(len(centres))])
    return means, labels, xp.min(dist, axis=1).sum()


@spelling("kmeans_step/expanded_square")
def kmeans_expanded_square(xp: Namespace, points: Array, centres: Array) -> Arrays:
    dist = (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
    labels = dist.argmin(axis=1)
    inertia = xp.min(dist, axis=1).sum()
    member = (labels[:, None] == xp.arange(len(centres))).astype(points.dtype)
    counts = member.sum(axis=0)[:, None]
    means = member.T @ points / xp.maximum(counts, 1)
    return xp.where(counts > 0, means, centres), labels, inertia


def set_edges(u: Array) -> None:
    u[:, 0] = u[:, 1]
    u[:, -1] = u[:, -2]
    u[0, :] = 100.0
    u[-1, :] = 0.0


# These three return the plate, which the original leaves in its input.


@spelling("heat2d/roll")
def heat2d_roll(xp: Namespace, u: Array, alpha: float, steps: int) -> Arrays:
    for _ in range(steps):
        around = xp.roll(u, -1, 0) + xp.roll(u, 1, 0) + xp.roll(u, -1, 1) + xp.roll(u, 1, 1)
        u = u + alpha * (around - 4 * u)
        set_edges(u)
    return u.mean(), u


@spelling("heat2d/pad")
def heat2d_pad(xp: Namespace, u: Array, alpha: float, steps: int) -> Arrays:
    for _ in range(steps):
        q = xp.pad(u, 1, mode="edge")
        u = u + alpha * (q[2:, 1:-1] + q[:-2, 1:-1] + q[1:-1, 2:] + q[1:-1, :-2] - 4 * u)
        set_edges(u)
    return u.mean(), u


@spelling("heat2d/new_array")
def heat2d_new_array(xp: Namespace, u: Array, alpha: float, steps: int) -> Arrays:
    for _ in range(steps):
        new = u.copy()
        new[1:-1, 1:-1] = u[1:-1, 1:-1] + alpha * (
            u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        )
        set_edges(new)
        u = new
    return u.mean(), u


@spelling("nlse_split_step/parts")
def nlse_parts(
    xp: Namespace, psi: Array, potential: Array, dx: float, dt: float, g: float, steps: int
) -> Arrays:
    k = 2 * xp.pi * xp.fft.fftfreq(psi.shape[0], d=dx).astype(xp.float32)
    kinetic = xp.exp(-0.5j * dt * (k[:, None] ** 2 + k**2))
    for _ in range(steps):
        spectrum = xp.fft.fft2(psi)
        spectrum *= kinetic
        psi = xp.fft.ifft2(spectrum)
        psi = psi * xp.exp(-1j * dt * (potential + g * (psi.real**2 + psi.imag**2)))
    return psi, xp.sum((psi * psi.conj()).real) * dx**2


@spelling("layer_norm/mean_of_squares")
def layer_norm_mean_of_squares(xp: Namespace, x: Array, gamma: Array, beta: Array) -> Array:
    mean = x.mean(axis=-1)
    var = (x * x).mean(axis=-1) - mean**2
    return (x - mean[..., None]) * ((var + 1e-5) ** -0.5)[..., None] * gamma + beta


@spelling("layer_norm/in_place")
def layer_norm_in_place(xp: Namespace, x: Array, gamma: Array, beta: Array) -> Array:
    y = x - x.mean(axis=-1, keepdims=True)
    y /= xp.sqrt((y**2).mean(axis=-1, keepdims=True) + 1e-5)
    y *= gamma
    y += beta
    return y


@spelling("nbody/components")
def nbody_components(
    xp: Namespace, pos: Array, vel: Array, mass: Array, dt: float, steps: int
) -> Array:
    for _ in range(steps):
        d = pos[None, :, :] - pos[:, None, :]
        inv_r3 = (d[..., 0] ** 2 + d[..., 1] ** 2 + d[..., 2] ** 2 + 0.01) ** -1.5
        vel += dt * xp.sum(d * (mass * inv_r3)[:, :, None], axis=1)
        pos += dt * vel
    return 0.5 * xp.sum(mass[:, None] * vel**2)


def nbody_xyz_inputs(rng: Generator, n: int, steps: int) -> Arguments:
    pos, vel, *rest = sample.nbody_inputs(rng, n, steps)
    return [column.copy() for column in pos.T], [column.copy() for column in vel.T], *rest


@spelling("nbody/xyz", inputs=nbody_xyz_inputs)
def nbody_xyz(xp: Namespace, pos: Arrays, vel: Arrays, mass: Array, dt: float, steps: int) -> Array:
    (x, y, z), (vx, vy, vz) = pos, vel
    for _ in range(steps):
        dx, dy, dz = x - x[:, None], y - y[:, None], z - z[:, None]
        pull = mass * (dx**2 + dy**2 + dz**2 + 0.01) ** -1.5
        vx += dt * (dx * pull).sum(axis=1)
        vy += dt * (dy * pull).sum(axis=1)
        vz += dt * (dz * pull).sum(axis=1)
        x += dt * vx
        y += dt * vy
        z += dt * vz
    return 0.5 * xp.sum(mass * (vx**2 + vy**2 + vz**2))


def nbody_5d_inputs(rng: Generator, n: int, steps: int) -> Arguments:
    pos, vel = rng.standard_normal((2, n, 5), dtype="float32")
    return pos, 0.1 * vel, (0.5 + rng.random(n, dtype="float32")) / n, 0.05, steps


spelling("nbody/five_dimensions", inputs=nbody_5d_inputs, work=5 / 3)(sample.nbody)


@spelling("conjugate_gradient/pad")
def conjugate_gradient_pad(xp: Namespace, b: Array, screening: float, tol: float) -> Arrays:
    x, r, p = xp.zeros_like(b), b, b
    rr = xp.sum(r * r)
    goal = tol * float(xp.linalg.norm(b))
    for iteration in range(1, 500):
        q = xp.pad(p, 1)
        ap = (4 + screening) * p - q[:-2, 1:-1] - q[2:, 1:-1] - q[1:-1, :-2] - q[1:-1, 2:]
        alpha = rr / xp.sum(p * ap)
        x = x + alpha * p
        r = r - alpha * ap
        rr_new = xp.sum(r * r)
        if xp.sqrt(rr_new) < goal:
            break
        p = r + (rr_new / rr) * p
        rr = rr_new
    return x, iteration


@spelling("small_ode/stacked")
def small_ode_stacked(
    xp: Namespace, theta: Array, omega: Array, drive: Array, dt: float, steps: int
) -> Arrays:
    def slope(t: float, y: Array) -> Array:
        return xp.stack([y[1], drive * math.cos(0.67 * t) - 0.5 * y[1] - xp.sin(y[0])])

    y = xp.stack([theta, omega])
    for step in range(steps):
        t = step * dt
        k1 = slope(t, y)
        k2 = slope(t + dt / 2, y + dt / 2 * k1)
        k3 = slope(t + dt / 2, y + dt / 2 * k2)
        k4 = slope(t + dt, y + dt * k3)
        y = y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return y[0], y[1]


@spelling("knn/in_place")
def knn_in_place(xp: Namespace, queries: Array, points: Array, targets: Array, k: int) -> Arrays:
    d2 = queries @ points.T
    d2 *= -2
    d2 += (queries * queries).sum(axis=1, keepdims=True)
    d2 += (points * points).sum(axis=1)
    closeness, neighbours = xp.top_k(-d2, k)
    dist = xp.sqrt(xp.maximum(-closeness, 0))
    weights = 1 / (dist + 1e-6)
    return (weights * targets[neighbours]).sum(axis=1) / weights.sum(axis=1), dist, neighbours


@spelling("softmax_xent/take_along_axis")
def softmax_xent_take(xp: Namespace, logits: Array, labels: Array) -> Arrays:
    e = xp.exp(logits - xp.max(logits, axis=1, keepdims=True))
    probs = e / e.sum(axis=1, keepdims=True)
    picked = xp.take_along_axis(probs, labels[:, None], axis=1)
    xp.put_along_axis(probs, labels[:, None], picked - 1, axis=1)
    return -xp.log(picked).mean(), probs / len(logits), (logits.argmax(axis=1) == labels).sum()


@spelling("softmax_xent/one_hot")
def softmax_xent_one_hot(xp: Namespace, logits: Array, labels: Array) -> Arrays:
    n, classes = logits.shape
    one_hot = (labels[:, None] == xp.arange(classes)).astype(logits.dtype)
    shifted = logits - xp.max(logits, axis=1, keepdims=True)
    log_probs = shifted - xp.log(xp.exp(shifted).sum(axis=1, keepdims=True))
    loss = -(one_hot * log_probs).sum(axis=1).mean()
    return loss, (xp.exp(log_probs) - one_hot) / n, (logits.argmax(axis=1) == labels).sum()


@spelling("logistic_regression/loss_array")
def logistic_loss_array(
    xp: Namespace, x: Array, y: Array, rate: float, l2: float, steps: int
) -> Arrays:
    w, b, losses = xp.zeros(x.shape[1], dtype=x.dtype), 0.0, xp.zeros(steps, dtype=x.dtype)
    for step in range(steps):
        p = 1 / (1 + xp.exp(-(x @ w + b)))
        safe = xp.clip(p, 1e-6, 1 - 1e-6)
        losses[step] = -xp.log(xp.where(y == 1, safe, 1 - safe)).mean()
        w = w - rate * ((p - y) @ x / len(x) + l2 * w)
        b = b - rate * (p - y).mean()
    return w, b, losses


@spelling("mandelbrot/where")
def mandelbrot_where(xp: Namespace, width: int, height: int, steps: int) -> Array:
    c = xp.linspace(-2.0, 0.7, width)[None, :] + 1j * xp.linspace(-1.2, 1.2, height)[:, None]
    z, escape, alive = c, xp.zeros(c.shape, dtype=xp.int32), xp.ones(c.shape, dtype=xp.bool)
    for step in range(1, steps + 1):
        z = xp.where(alive, z**2 + c, z)
        escaped = alive & (xp.abs(z) > 2)
        escape = xp.where(escaped, step, escape)
        alive = alive & ~escaped
    return escape


@spelling("mandelbrot/parts")
def mandelbrot_parts(xp: Namespace, width: int, height: int, steps: int) -> Array:
    cx, cy = xp.meshgrid(xp.linspace(-2.0, 0.7, width), xp.linspace(-1.2, 1.2, height))
    x, y, escape = cx, cy, xp.zeros(cx.shape, dtype=xp.int32)
    for step in range(1, steps + 1):
        alive = escape == 0
        x, y = xp.where(alive, x * x - y * y + cx, x), xp.where(alive, 2 * x * y + cy, y)
        escape[alive & (x * x + y * y > 4)] = step
    return escape


@spelling("haversine_nearest/transposed")
def haversine_transposed(xp: Namespace, places: Array, stations: Array) -> Arrays:
    lat1, lon1 = xp.radians(places).T
    lat2, lon2 = xp.radians(stations).T[:, :, None]
    a = (
        xp.sin((lat2 - lat1) / 2) ** 2
        + xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
    )
    km = 2 * 6371.0 * xp.arcsin(xp.sqrt(a))
    return km.argmin(axis=0), xp.min(km, axis=0)


AROUND = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]


@spelling("game_of_life/pad")
def life_pad(xp: Namespace, board: Array, steps: int) -> Arrays:
    rows, columns = board.shape
    for _ in range(steps):
        q = xp.pad(board, 1, mode="wrap")
        neighbours = sum(q[1 + i : 1 + i + rows, 1 + j : 1 + j + columns] for i, j in AROUND)
        board = ((neighbours == 3) | ((board == 1) & (neighbours == 2))).astype(xp.uint8)
    return board, board.sum()


@spelling("game_of_life/two_axis_roll")
def life_two_axis_roll(xp: Namespace, board: Array, steps: int) -> Arrays:
    for _ in range(steps):
        neighbours = sum(xp.roll(board, shift, (0, 1)) for shift in AROUND)
        board = ((neighbours == 3) | ((board == 1) & (neighbours == 2))).astype(xp.uint8)
    return board, board.sum()


@spelling("game_of_life/masks")
def life_masks(xp: Namespace, board: Array, steps: int) -> Arrays:
    board = board.copy()
    for _ in range(steps):
        neighbours = sum(xp.roll(xp.roll(board, i, axis=0), j, axis=1) for i, j in AROUND)
        board[(neighbours < 2) | (neighbours > 3)] = 0
        board[neighbours == 3] = 1
    return board, board.sum()


@spelling("monte_carlo_paths/cumprod")
def monte_carlo_cumprod(
    xp: Namespace,
    normals: Array,
    spot: float,
    strike: float,
    rate: float,
    sigma: float,
    years: float,
) -> Arrays:
    dt = years / normals.shape[1]
    growth = xp.exp((rate - 0.5 * sigma**2) * dt + sigma * math.sqrt(dt) * normals)
    paths = spot * xp.cumprod(growth, axis=1)
    discount = math.exp(-rate * years)
    asian = paths.mean(axis=1) - strike
    asian[asian < 0] = 0
    asian *= discount
    lookback = discount * (paths[:, -1] - xp.min(paths, axis=1))
    return asian.mean(), xp.std(asian) / math.sqrt(len(asian)), lookback.mean(), paths.mean(axis=0)


@spelling("pagerank_edges/bincount")
def pagerank_bincount(
    xp: Namespace, source: Array, target: Array, n: int, damping: float, steps: int
) -> Array:
    degree = xp.bincount(source, minlength=n)
    rank = xp.ones(n) / n
    for _ in range(steps):
        incoming = xp.bincount(target, weights=(rank / xp.maximum(degree, 1))[source], minlength=n)
        rank = (1 - damping) / n + damping * (incoming + rank[degree == 0].sum() / n)
    return rank


@spelling("pagerank_edges/where")
def pagerank_where(
    xp: Namespace, source: Array, target: Array, n: int, damping: float, steps: int
) -> Array:
    degree = xp.zeros(n)
    xp.add.at(degree, source, 1.0)
    rank = xp.ones(n) / n
    for _ in range(steps):
        incoming = xp.zeros(n)
        xp.add.at(incoming, target, (rank / xp.where(degree > 0, degree, 1))[source])
        rank = (1 - damping) / n + damping * (incoming + xp.where(degree == 0, rank, 0).sum() / n)
    return rank


@spelling("adam_update/assigned")
def adam_assigned(
    xp: Namespace, params: Arrays, grads: Arrays, means: Arrays, squares: Arrays, step: int
) -> None:
    for p, g, m, v in zip(params, grads, means, squares, strict=True):
        m[...] = 0.9 * m + 0.1 * g
        v[...] = 0.999 * v + 0.001 * g * g
        update = m / (1 - 0.9**step) / (xp.sqrt(v / (1 - 0.999**step)) + 1e-8)
        p[...] = p - 1e-3 * (update + 0.01 * p)


@spelling("adam_update/out_of_place")
def adam_out_of_place(
    xp: Namespace, params: Arrays, grads: Arrays, means: Arrays, squares: Arrays, step: int
) -> tuple[list[Array], ...]:
    """Returns the new parameters, means and squares, and leaves the old ones alone."""
    new_means = [0.9 * m + 0.1 * g for m, g in zip(means, grads, strict=True)]
    new_squares = [0.999 * v + 0.001 * g**2 for v, g in zip(squares, grads, strict=True)]
    new_params = [
        p - 1e-3 * (m / (1 - 0.9**step) / (xp.sqrt(v / (1 - 0.999**step)) + 1e-8) + 0.01 * p)
        for p, m, v in zip(params, new_means, new_squares, strict=True)
    ]
    return new_params, new_means, new_squares
