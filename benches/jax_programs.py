"""JAX's rewrites of the programs that write in place, or whose shapes or steps depend on data."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as j
from libraries import Array, Namespace

State = tuple[Array, ...]


def heat2d(_: Namespace, u: Array, alpha: float, steps: int) -> tuple[Array, Array]:
    for _ in range(steps):
        u = u.at[1:-1, 1:-1].add(
            alpha * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
        )
        u = u.at[:, 0].set(u[:, 1])
        u = u.at[:, -1].set(u[:, -2]).at[0, :].set(100.0).at[-1, :].set(0.0)
    return u, u.mean()


def nbody(
    _: Namespace, pos: Array, vel: Array, mass: Array, dt: float, steps: int
) -> tuple[Array, Array, Array]:
    for _ in range(steps):
        delta = pos[None, :, :] - pos[:, None, :]
        inv_r3 = (j.sum(delta**2, axis=-1) + 0.01) ** -1.5
        vel = vel + dt * j.sum(delta * (mass * inv_r3)[:, :, None], axis=1)
        pos = pos + dt * vel
    return pos, vel, 0.5 * j.sum(mass[:, None] * vel**2)


def conjugate_gradient(_: Namespace, b: Array, screening: float, tol: float) -> Array:
    def step(state: State) -> State:
        x, r, p, rr = state
        q = j.pad(p, 1)
        ap = (4 + screening) * p - q[:-2, 1:-1] - q[2:, 1:-1] - q[1:-1, :-2] - q[1:-1, 2:]
        alpha = rr / j.sum(p * ap)
        r = r - alpha * ap
        new = j.sum(r * r)
        return x + alpha * p, r, r + new / rr * p, new

    goal = tol * j.linalg.norm(b)
    return jax.lax.while_loop(
        lambda s: j.sqrt(s[3]) >= goal, step, (j.zeros_like(b), b, b, j.sum(b * b))
    )[0]


def small_ode(
    _: Namespace, theta: Array, omega: Array, drive: Array, dt: float, steps: int
) -> Array:
    def slope(t: float, theta: Array, omega: Array) -> State:
        return omega, drive * j.cos(0.67 * t) - 0.5 * omega - j.sin(theta)

    def body(step: int, state: State) -> State:
        (theta, omega), t = state, step * dt
        a1, b1 = slope(t, theta, omega)
        a2, b2 = slope(t + dt / 2, theta + dt / 2 * a1, omega + dt / 2 * b1)
        a3, b3 = slope(t + dt / 2, theta + dt / 2 * a2, omega + dt / 2 * b2)
        a4, b4 = slope(t + dt, theta + dt * a3, omega + dt * b3)
        return theta + dt / 6 * (a1 + 2 * a2 + 2 * a3 + a4), omega + dt / 6 * (
            b1 + 2 * b2 + 2 * b3 + b4
        )

    return jax.lax.fori_loop(0, steps, body, (theta, omega))


def softmax_xent(_: Namespace, logits: Array, labels: Array) -> tuple[Array, Array, Array]:
    n = logits.shape[0]
    rows = j.arange(n)
    shifted = logits - j.max(logits, axis=1, keepdims=True)
    log_probs = shifted - j.log(j.exp(shifted).sum(axis=1, keepdims=True))
    grad = j.exp(log_probs).at[rows, labels].add(-1) / n
    return -log_probs[rows, labels].mean(), grad, (logits.argmax(axis=1) == labels).sum()


def mandelbrot(_: Namespace, width: int, height: int, steps: int, low: Array) -> Array:
    c = j.linspace(low, 0.7, width)[None, :] + 1j * j.linspace(-1.2, 1.2, height)[:, None]
    z, escape, alive = c, j.zeros(c.shape, j.int32), j.ones(c.shape, bool)
    for step in range(1, steps + 1):
        z = j.where(alive, z**2 + c, z)
        escaped = alive & (j.abs(z) > 2)
        escape, alive = j.where(escaped, step, escape), alive & ~escaped
    return escape


def pagerank_edges(
    _: Namespace, source: Array, target: Array, n: int, damping: float, steps: int
) -> Array:
    degree = j.zeros(n).at[source].add(1.0)
    rank = j.ones(n) / n
    for _ in range(steps):
        incoming = j.zeros(n).at[target].add((rank / j.maximum(degree, 1))[source])
        rank = (1 - damping) / n + damping * (incoming + j.where(degree == 0, rank, 0).sum() / n)
    return rank


def adam_update(
    _: Namespace,
    params: list[Array],
    grads: list[Array],
    means: list[Array],
    squares: list[Array],
    step: int,
) -> list[Array]:
    out = []
    for p, g, m, v in zip(params, grads, means, squares, strict=True):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        out += [
            m,
            v,
            p - 1e-3 * (m / (1 - 0.9**step) / (j.sqrt(v / (1 - 0.999**step)) + 1e-8) + 0.01 * p),
        ]
    return out


REWRITES: dict[str, Callable[..., Any]] = {
    "heat2d": heat2d,
    "nbody": nbody,
    "conjugate_gradient": conjugate_gradient,
    "small_ode": small_ode,
    "softmax_xent": softmax_xent,
    "mandelbrot": mandelbrot,
    "pagerank_edges": pagerank_edges,
    "adam_update": adam_update,
}
