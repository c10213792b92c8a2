"""The 17 programs that programs.py times, in plain NumPy style.

They are user code: they are to run as they are, not to be tuned for a library.
"""

# So that torch.compile has no annotations of inner functions to trace.
from __future__ import annotations

import math
import types
from typing import Any

import numpy as np
from libraries import Array, Namespace
from measuring import Arguments, Program
from numpy.random import Generator


def normal_cdf(xp: Namespace, d: Array) -> Array:
    k = 1.0 / (1.0 + 0.2316419 * xp.abs(d))
    poly = k * (
        0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
    )
    tail = xp.exp(-0.5 * d**2) / math.sqrt(2 * math.pi) * poly
    return xp.where(d > 0, 1.0 - tail, tail)


def black_scholes(
    xp: Namespace, spot: Array, strike: Array, years: Array, rate: float, sigma: float
) -> tuple[Array, Array]:
    """Prices of European calls and puts."""
    d1 = (xp.log(spot / strike) + (rate + 0.5 * sigma**2) * years) / (sigma * xp.sqrt(years))
    d2 = d1 - sigma * xp.sqrt(years)
    discounted = strike * xp.exp(-rate * years)
    call = spot * normal_cdf(xp, d1) - discounted * normal_cdf(xp, d2)
    put = call - spot + discounted
    return call, put


def black_scholes_inputs(rng: Generator, n: int) -> Arguments:
    return rng.uniform(5, 30, n), rng.uniform(1, 100, n), rng.uniform(0.25, 10, n), 0.02, 0.3


def kmeans_step(xp: Namespace, points: Array, centres: Array) -> tuple[Array, Array, Array]:
    """One iteration of Lloyd's algorithm; an empty cluster keeps its centre."""
    dist = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)
    labels = dist.argmin(axis=1)
    inertia = xp.min(dist, axis=1).sum()
    member = (labels[:, None] == xp.arange(len(centres))).astype(points.dtype)
    counts = member.sum(axis=0)[:, None]
    means = member.T @ points / xp.maximum(counts, 1)
    return xp.where(counts > 0, means, centres), labels, inertia


def kmeans_step_inputs(rng: Generator, n: int, d: int, k: int) -> Arguments:
    blobs = 3 * rng.standard_normal((k, d), dtype="float32")
    points = blobs[rng.integers(0, k, n)] + rng.standard_normal((n, d), dtype="float32")
    return points, points[:k].copy()


def heat2d(xp: Namespace, u: Array, alpha: float, steps: int) -> Array:
    """Explicit diffusion on a plate with a hot edge, a cold edge and two insulated ones."""
    for _ in range(steps):
        u[1:-1, 1:-1] += alpha * (
            u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        )
        u[:, 0] = u[:, 1]
        u[:, -1] = u[:, -2]
        u[0, :] = 100.0
        u[-1, :] = 0.0
    return u.mean()


def heat2d_inputs(rng: Generator, n: int, steps: int) -> Arguments:
    return rng.uniform(0, 100, (n, n)), 0.2, steps


def nlse_split_step(
    xp: Namespace, psi: Array, potential: Array, dx: float, dt: float, g: float, steps: int
) -> tuple[Array, Array]:
    """The 2-D nonlinear Schroedinger equation by the split-step Fourier method."""
    k = 2 * xp.pi * xp.fft.fftfreq(psi.shape[0], d=dx).astype(xp.float32)
    k2 = k[:, None] ** 2 + k[None, :] ** 2
    kinetic = xp.exp(-0.5j * dt * k2)
    for _ in range(steps):
        psi = xp.fft.ifft2(kinetic * xp.fft.fft2(psi))
        psi *= xp.exp(-1j * dt * (potential + g * xp.abs(psi) ** 2))
    return psi, xp.sum(xp.abs(psi) ** 2) * dx**2


def nlse_split_step_inputs(rng: Generator, n: int, steps: int) -> Arguments:
    x = np.linspace(-10, 10, n, endpoint=False, dtype="float32")
    r2 = x[:, None] ** 2 + x[None, :] ** 2
    psi = (x[:, None] + 1j * x[None, :]) * np.exp(-r2 / 8)  # a vortex
    return psi.astype("complex64"), 0.5 * r2, 20 / n, 0.002, 5.0, steps


def layer_norm(xp: Namespace, x: Array, gamma: Array, beta: Array) -> Array:
    """Normalisation over the last axis, then a learnt scale and shift."""
    mean = x.mean(axis=-1, keepdims=True)
    var = xp.var(x, axis=-1, keepdims=True)
    return gamma * (x - mean) / xp.sqrt(var + 1e-5) + beta


def layer_norm_inputs(rng: Generator, batch: int, tokens: int, width: int) -> Arguments:
    gamma, beta = rng.standard_normal((2, width), dtype="float32")
    return rng.random((batch, tokens, width), dtype="float32"), gamma, beta


def nbody(xp: Namespace, pos: Array, vel: Array, mass: Array, dt: float, steps: int) -> Array:
    """All-pairs gravity with softening, advancing positions and velocities in place."""
    for _ in range(steps):
        delta = pos[None, :, :] - pos[:, None, :]
        inv_r3 = (xp.sum(delta**2, axis=-1) + 0.01) ** -1.5
        acc = xp.sum(delta * (mass * inv_r3)[:, :, None], axis=1)
        vel += dt * acc
        pos += dt * vel
    return 0.5 * xp.sum(mass[:, None] * vel**2)


def nbody_inputs(rng: Generator, n: int, steps: int) -> Arguments:
    pos, vel = rng.standard_normal((2, n, 3), dtype="float32")
    return pos, 0.1 * vel, (0.5 + rng.random(n, dtype="float32")) / n, 0.05, steps


def conjugate_gradient(xp: Namespace, b: Array, screening: float, tol: float) -> tuple[Array, int]:
    """Solve a screened Poisson equation, matrix-free, with zero on the boundary."""

    def operator(u: Array) -> Array:
        out = (4 + screening) * u
        out[1:, :] -= u[:-1, :]
        out[:-1, :] -= u[1:, :]
        out[:, 1:] -= u[:, :-1]
        out[:, :-1] -= u[:, 1:]
        return out

    x = xp.zeros_like(b)
    r = b.copy()
    p = r.copy()
    rr = xp.sum(r * r)
    goal = tol * float(xp.linalg.norm(b))
    for iteration in range(1, 500):
        ap = operator(p)
        alpha = rr / xp.sum(p * ap)
        x += alpha * p
        r -= alpha * ap
        rr_new = xp.sum(r * r)
        if xp.sqrt(rr_new) < goal:
            break
        p = r + (rr_new / rr) * p
        rr = rr_new
    return x, iteration


def conjugate_gradient_inputs(rng: Generator, n: int) -> Arguments:
    return rng.standard_normal((n, n)), 0.5, 1e-6


def small_ode(
    xp: Namespace, theta: Array, omega: Array, drive: Array, dt: float, steps: int
) -> tuple[Array, Array]:
    """Damped, driven pendulums by fourth-order Runge-Kutta: thousands of tiny operations."""

    def slope(t: float, theta: Array, omega: Array) -> tuple[Array, Array]:
        return omega, drive * math.cos(0.67 * t) - 0.5 * omega - xp.sin(theta)

    for step in range(steps):
        t = step * dt
        a1, b1 = slope(t, theta, omega)
        a2, b2 = slope(t + dt / 2, theta + dt / 2 * a1, omega + dt / 2 * b1)
        a3, b3 = slope(t + dt / 2, theta + dt / 2 * a2, omega + dt / 2 * b2)
        a4, b4 = slope(t + dt, theta + dt * a3, omega + dt * b3)
        theta = theta + dt / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
        omega = omega + dt / 6 * (b1 + 2 * b2 + 2 * b3 + b4)
    return theta, omega


def small_ode_inputs(rng: Generator, n: int, steps: int) -> Arguments:
    return rng.uniform(-3, 3, n), rng.uniform(-1, 1, n), np.linspace(0.9, 1.5, n), 0.05, steps


def knn(
    xp: Namespace, queries: Array, points: Array, targets: Array, k: int
) -> tuple[Array, Array, Array]:
    """Regression on the k nearest neighbours, weighted by inverse distance."""
    d2 = (queries**2).sum(axis=1)[:, None] - 2 * queries @ points.T + (points**2).sum(axis=1)
    closeness, neighbours = xp.top_k(-d2, k)
    dist = xp.sqrt(xp.maximum(-closeness, 0))
    weights = 1 / (dist + 1e-6)
    return (weights * targets[neighbours]).sum(axis=1) / weights.sum(axis=1), dist, neighbours


def knn_inputs(rng: Generator, m: int, n: int, d: int) -> Arguments:
    points = rng.standard_normal((n, d), dtype="float32")
    return rng.standard_normal((m, d), dtype="float32"), points, np.sin(points[:, 0]), 10


def softmax_xent(xp: Namespace, logits: Array, labels: Array) -> tuple[Array, Array, Array]:
    """Cross-entropy loss, its gradient and the number of right answers."""
    n = logits.shape[0]
    rows = xp.arange(n)
    shifted = logits - xp.max(logits, axis=1, keepdims=True)
    log_probs = shifted - xp.log(xp.exp(shifted).sum(axis=1, keepdims=True))
    loss = -log_probs[rows, labels].mean()
    grad = xp.exp(log_probs)
    grad[rows, labels] -= 1
    grad /= n
    return loss, grad, (logits.argmax(axis=1) == labels).sum()


def softmax_xent_inputs(rng: Generator, n: int, classes: int) -> Arguments:
    logits = rng.random((n, classes), dtype="float32")
    logits *= 10
    labels = rng.integers(0, classes, n)
    logits[np.arange(n), labels] += 6
    return logits, labels


def logistic_regression(
    xp: Namespace, x: Array, y: Array, rate: float, l2: float, steps: int
) -> tuple[Array, Array, Array]:
    """Full-batch gradient descent, keeping the loss of every step."""
    n, d = x.shape
    w = xp.zeros(d, dtype=x.dtype)
    b = 0.0
    losses = []
    for _ in range(steps):
        p = 1 / (1 + xp.exp(-(x @ w + b)))
        safe = xp.clip(p, 1e-6, 1 - 1e-6)
        losses.append(-xp.mean(y * xp.log(safe) + (1 - y) * xp.log(1 - safe)))
        error = p - y
        w -= rate * (x.T @ error / n + l2 * w)
        b -= rate * error.mean()
    return w, b, xp.stack(losses)


def logistic_regression_inputs(rng: Generator, n: int, d: int, steps: int) -> Arguments:
    x = rng.standard_normal((n, d), dtype="float32")
    score = x @ rng.standard_normal(d, dtype="float32") / math.sqrt(d) + 0.5
    return x, (score + 0.5 * rng.logistic(size=n) > 0).astype("float32"), 0.5, 1e-3, steps


def mandelbrot(xp: Namespace, width: int, height: int, steps: int) -> Array:
    """Escape times, iterating only the points that have not escaped."""
    c = xp.linspace(-2.0, 0.7, width)[None, :] + 1j * xp.linspace(-1.2, 1.2, height)[:, None]
    z = c.copy()
    escape = xp.zeros(c.shape, dtype=xp.int32)
    alive = xp.ones(c.shape, dtype=xp.bool)
    for step in range(1, steps + 1):
        z[alive] = z[alive] ** 2 + c[alive]
        escaped = alive & (xp.abs(z) > 2)
        escape[escaped] = step
        alive &= ~escaped
    return escape


def mandelbrot_inputs(rng: Generator, width: int, height: int, steps: int) -> Arguments:
    return width, height, steps


def haversine_nearest(xp: Namespace, places: Array, stations: Array) -> tuple[Array, Array]:
    """The nearest station to each place and its distance in km, from (latitude, longitude) rows."""
    lat1, lon1 = xp.radians(places[:, 0])[:, None], xp.radians(places[:, 1])[:, None]
    lat2, lon2 = xp.radians(stations[:, 0]), xp.radians(stations[:, 1])
    a = (
        xp.sin((lat2 - lat1) / 2) ** 2
        + xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
    )
    km = 2 * 6371.0 * xp.arcsin(xp.sqrt(a))
    return km.argmin(axis=1), xp.min(km, axis=1)


def haversine_nearest_inputs(rng: Generator, m: int, n: int) -> Arguments:
    return [rng.uniform((-60, -180), (70, 180), (count, 2)) for count in (m, n)]


def game_of_life(xp: Namespace, board: Array, steps: int) -> tuple[Array, Array]:
    """Conway's rules on a torus."""
    for _ in range(steps):
        neighbours = sum(
            xp.roll(xp.roll(board, i, axis=0), j, axis=1)
            for i in (-1, 0, 1)
            for j in (-1, 0, 1)
            if i or j
        )
        board = ((neighbours == 3) | ((board == 1) & (neighbours == 2))).astype(xp.uint8)
    return board, board.sum()


def game_of_life_inputs(rng: Generator, n: int, steps: int) -> Arguments:
    return rng.integers(0, 2, (n, n), dtype="uint8"), steps


def monte_carlo_paths(
    xp: Namespace,
    normals: Array,
    spot: float,
    strike: float,
    rate: float,
    sigma: float,
    years: float,
) -> tuple[Array, ...]:
    """Asian and lookback calls on geometric Brownian paths, and the mean path."""
    dt = years / normals.shape[1]
    log_returns = (rate - 0.5 * sigma**2) * dt + sigma * math.sqrt(dt) * normals
    paths = spot * xp.exp(xp.cumulative_sum(log_returns, axis=1))
    discount = math.exp(-rate * years)
    asian = discount * xp.maximum(paths.mean(axis=1) - strike, 0)
    lookback = discount * (paths[:, -1] - xp.min(paths, axis=1))
    return asian.mean(), xp.sqrt(xp.var(asian) / len(asian)), lookback.mean(), paths.mean(axis=0)


def monte_carlo_paths_inputs(rng: Generator, n: int, days: int) -> Arguments:
    return rng.standard_normal((n, days), dtype="float32"), 100.0, 105.0, 0.03, 0.25, 1.0


def pagerank_edges(
    xp: Namespace, source: Array, target: Array, n: int, damping: float, steps: int
) -> Array:
    """Power iteration over a list of edges; pages without links share their rank with all."""
    degree = xp.zeros(n)
    xp.add.at(degree, source, 1.0)
    dangling = degree == 0
    rank = xp.ones(n) / n
    for _ in range(steps):
        share = rank / xp.maximum(degree, 1)
        incoming = xp.zeros(n)
        xp.add.at(incoming, target, share[source])
        rank = (1 - damping) / n + damping * (incoming + rank[dangling].sum() / n)
    return rank


def pagerank_edges_inputs(rng: Generator, n: int, edges: int, steps: int) -> Arguments:
    source = rng.integers(n // 20, n, edges)
    target = rng.permutation(n)[(n * rng.random(edges) ** 2).astype("int64")]  # a few popular pages
    return source, target, n, 0.85, steps


def adam_update(
    xp: Namespace,
    params: list[Array],
    grads: list[Array],
    means: list[Array],
    squares: list[Array],
    step: int,
    rate: float = 1e-3,
    beta1: float = 0.9,
    beta2: float = 0.999,
    decay: float = 0.01,
) -> None:
    """One AdamW step, in place, over the large and small arrays of a model."""
    for p, g, m, v in zip(params, grads, means, squares):  # noqa: B905
        m *= beta1
        m += (1 - beta1) * g
        v *= beta2
        v += (1 - beta2) * g**2
        m_hat = m / (1 - beta1**step)
        v_hat = v / (1 - beta2**step)
        p -= rate * (m_hat / (xp.sqrt(v_hat) + 1e-8) + decay * p)


def adam_update_inputs(rng: Generator, width: int, layers: int) -> Arguments:
    matrices = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)]
    shapes = (matrices + [shape[1:] for shape in matrices]) * layers
    params, grads = (
        [0.1 * rng.random(shape, dtype="float32") - 0.05 for shape in shapes] for _ in range(2)
    )
    return params, grads, [0.5 * p for p in params], [0.01 * g * g + 1e-6 for g in grads], 10


def peer_names(lib: str, xp: Namespace) -> dict[str, Any]:
    """The functions used above that NumPy, CuPy or PyTorch lacks or spells differently."""
    if lib == "torch":

        def add_at(a: Array, indices: Array, values: Array) -> None:
            a.index_add_(
                0,
                indices,
                values if xp.is_tensor(values) else a.new_full((), values).expand(indices.shape),
            )

        return dict(
            top_k=xp.topk,
            cumulative_sum=xp.cumsum,
            radians=xp.deg2rad,
            add=types.SimpleNamespace(at=add_at),
            roll=lambda a, shift, axis: xp.roll(a, shift, axis),
        )

    def top_k(a: Array, k: int) -> tuple[Array, Array]:
        indices = xp.argpartition(a, -k, axis=-1)[..., -k:]
        values = xp.take_along_axis(a, indices, axis=-1)
        order = xp.argsort(-values, axis=-1)
        return xp.take_along_axis(values, order, axis=-1), xp.take_along_axis(
            indices, order, axis=-1
        )

    return dict(top_k=top_k, cumulative_sum=xp.cumsum)


PROGRAMS: dict[str, Program] = {
    "black_scholes": dict(
        run=black_scholes,
        inputs=black_scholes_inputs,
        tolerance=1e-10,
        small=dict(n=100_003),
        full=dict(n=16_000_000),
    ),
    "kmeans_step": dict(
        run=kmeans_step,
        inputs=kmeans_step_inputs,
        tolerance=2e-4,
        outliers=1e-5,
        small=dict(n=5000, d=16, k=10),
        full=dict(n=500_000, d=16, k=32),
    ),
    "heat2d": dict(
        run=heat2d,
        inputs=heat2d_inputs,
        tolerance=1e-10,
        small=dict(n=301, steps=10),
        full=dict(n=4096, steps=10),
    ),
    "nlse_split_step": dict(
        run=nlse_split_step,
        inputs=nlse_split_step_inputs,
        tolerance=2e-4,
        small=dict(n=128, steps=10),
        full=dict(n=2048, steps=20),
    ),
    "layer_norm": dict(
        run=layer_norm,
        inputs=layer_norm_inputs,
        tolerance=2e-5,
        small=dict(batch=3, tokens=100, width=768),
        full=dict(batch=64, tokens=1024, width=2048),
    ),
    "nbody": dict(
        run=nbody,
        inputs=nbody_inputs,
        tolerance=5e-5,
        small=dict(n=300, steps=3),
        full=dict(n=5000, steps=3),
    ),
    "conjugate_gradient": dict(
        run=conjugate_gradient,
        inputs=conjugate_gradient_inputs,
        tolerance=1e-9,
        small=dict(n=150),
        full=dict(n=2048),
    ),
    "small_ode": dict(
        run=small_ode,
        inputs=small_ode_inputs,
        tolerance=1e-10,
        small=dict(n=1000, steps=50),
        full=dict(n=1000, steps=50),
    ),
    "knn": dict(
        run=knn,
        inputs=knn_inputs,
        names=peer_names,
        tolerance=1e-4,
        outliers=2e-3,
        small=dict(m=100, n=5000, d=32),
        full=dict(m=1000, n=30_000, d=64),
    ),
    "softmax_xent": dict(
        run=softmax_xent,
        inputs=softmax_xent_inputs,
        names=peer_names,
        tolerance=5e-5,
        small=dict(n=300, classes=1000),
        full=dict(n=4096, classes=32_000),
    ),
    "logistic_regression": dict(
        run=logistic_regression,
        inputs=logistic_regression_inputs,
        names=peer_names,
        tolerance=1e-4,
        small=dict(n=5000, d=20, steps=20),
        full=dict(n=1_000_000, d=50, steps=25),
    ),
    "mandelbrot": dict(
        run=mandelbrot,
        inputs=mandelbrot_inputs,
        names=peer_names,
        tolerance=0,
        outliers=1e-4,
        small=dict(width=300, height=200, steps=30),
        full=dict(width=1920, height=1080, steps=30),
    ),
    "haversine_nearest": dict(
        run=haversine_nearest,
        inputs=haversine_nearest_inputs,
        names=peer_names,
        tolerance=1e-9,
        small=dict(m=700, n=500),
        full=dict(m=12_000, n=5000),
    ),
    "game_of_life": dict(
        run=game_of_life,
        inputs=game_of_life_inputs,
        names=peer_names,
        tolerance=0,
        small=dict(n=203, steps=8),
        full=dict(n=4096, steps=8),
    ),
    "monte_carlo_paths": dict(
        run=monte_carlo_paths,
        inputs=monte_carlo_paths_inputs,
        names=peer_names,
        tolerance=1e-4,
        small=dict(n=3000, days=252),
        full=dict(n=250_000, days=252),
    ),
    "pagerank_edges": dict(
        run=pagerank_edges,
        inputs=pagerank_edges_inputs,
        names=peer_names,
        tolerance=1e-10,
        small=dict(n=5000, edges=60_000, steps=15),
        full=dict(n=1_000_000, edges=16_000_000, steps=15),
    ),
    "adam_update": dict(
        run=adam_update,
        inputs=adam_update_inputs,
        names=peer_names,
        tolerance=1e-5,
        small=dict(width=60, layers=2),
        full=dict(width=1024, layers=4),
    ),
}
