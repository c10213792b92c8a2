"""More programs in plain NumPy style, which show whether a gain carries over to other code.

python benches/programs.py --programs benches/more_programs.py
"""

import math

import numpy as np

# The programs are user code: they are to run as they are, not to be tuned for a library.


def logistic_descent(xp, x, y, rate, decay, steps):
    """Logistic regression by full-batch gradient descent, with weight decay."""
    w = xp.zeros(x.shape[1], dtype=x.dtype)
    bias = 0.0
    for _ in range(steps):
        p = 1 / (1 + xp.exp(-(x @ w + bias)))
        loss = -xp.mean(y * xp.log(p + 1e-7) + (1 - y) * xp.log(1 - p + 1e-7))
        w -= rate * (x.T @ (p - y) / len(y) + decay * w)
        bias = bias - rate * xp.mean(p - y)
    return w, loss


def logistic_descent_inputs(rng, n, d, steps):
    x = rng.standard_normal((n, d), dtype="float32")
    score = x @ rng.standard_normal(d) / math.sqrt(d) + rng.logistic(size=n)
    return x, (score > 0.5).astype("float32"), 0.5, 1e-3, steps


def mlp_training(xp, x, labels, w1, b1, w2, b2, rate, steps):
    """A two-layer classifier with softmax cross-entropy, trained in place by backpropagation."""
    rows = xp.arange(len(x))
    for _ in range(steps):
        hidden = xp.maximum(x @ w1 + b1, 0)
        logits = hidden @ w2 + b2
        e = xp.exp(logits - xp.max(logits, axis=1, keepdims=True))
        p = e / e.sum(axis=1, keepdims=True)
        loss = -xp.log(p[rows, labels]).mean()
        d_logits = p.copy()
        d_logits[rows, labels] -= 1
        d_logits /= len(x)
        d_hidden = (d_logits @ w2.T) * (hidden > 0)
        w2 -= rate * (hidden.T @ d_logits)
        b2 -= rate * d_logits.sum(axis=0)
        w1 -= rate * (x.T @ d_hidden)
        b1 -= rate * d_hidden.sum(axis=0)
    return loss


def mlp_training_inputs(rng, n, d, width, classes, steps):
    normal = lambda *shape: rng.standard_normal(shape, dtype="float32")
    labels = rng.integers(0, classes, n)
    x = normal(n, d) + 0.3 * normal(classes, d)[labels]
    first = normal(d, width) / math.sqrt(d), 0.1 * normal(width)
    second = normal(width, classes) / math.sqrt(width), 0.1 * normal(classes)
    return x, labels, *first, *second, 0.05, steps


def adam_clipped(xp, params, grads, means, squares, step, rate):
    """One AdamW step over a model's parameters, with the gradient clipped by its global norm."""
    beta1, beta2 = 0.9, 0.999
    norm = xp.sqrt(sum(xp.sum(g * g) for g in grads))
    clip = xp.minimum(1.0 / (norm + 1e-6), 1.0)
    for p, g, m, v in zip(params, grads, means, squares, strict=True):
        g = g * clip
        m *= beta1
        m += (1 - beta1) * g
        v *= beta2
        v += (1 - beta2) * g**2
        m_hat = m / (1 - beta1**step)
        v_hat = v / (1 - beta2**step)
        p -= rate * (m_hat / (xp.sqrt(v_hat) + 1e-8) + 0.01 * p)
    return norm


def adam_clipped_inputs(rng, width, layers):
    matrices = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)]
    shapes = layers * (matrices + [(columns,) for _, columns in matrices])
    draw = lambda scale: [scale * (rng.random(s, dtype="float32") - 0.5) for s in shapes]
    return draw(0.1), draw(0.01), draw(1e-3), [v**2 + 1e-9 for v in draw(1e-3)], 100, 1e-3


def particle_in_cell(xp, x, v, length, cells, dt, steps):
    """A periodic, electrostatic plasma in one dimension, with linear weighting."""
    dx = length / cells
    for _ in range(steps):
        cell = xp.floor(x / dx)
        share = x / dx - cell
        left = cell.astype(xp.int64) % cells
        right = (left + 1) % cells
        density = xp.bincount(left, weights=1 - share, minlength=cells)
        density += xp.bincount(right, weights=share, minlength=cells)
        field = xp.cumsum(1 - density * cells / len(x), axis=0) * dx
        field -= field.mean()
        v -= dt * (field[left] * (1 - share) + field[right] * share)
        x += dt * v
        x %= length
    return 0.5 * xp.mean(v**2), 0.5 * xp.mean(field**2)


def particle_in_cell_inputs(rng, n, cells, steps):
    x = rng.uniform(0, 50, n)
    beams = np.where(np.arange(n) % 2, 3.0, -3.0) + rng.standard_normal(n)
    return x, beams * (1 + 0.1 * np.sin(2 * np.pi * x / 50)), 50.0, cells, 0.1, steps


def pagerank(xp, source, target, nodes, damping, steps):
    """Power iteration on a list of edges. Nodes with no links share their rank among all."""
    degree = xp.bincount(source, minlength=nodes)
    rank = xp.ones(nodes) / nodes
    for _ in range(steps):
        sent = rank / xp.maximum(degree, 1)
        received = xp.bincount(target, weights=sent[source], minlength=nodes)
        stranded = xp.sum(xp.where(degree == 0, rank, 0.0))
        new = (1 - damping) / nodes + damping * (received + stranded / nodes)
        change = xp.sum(xp.abs(new - rank))
        rank = new
    return rank, change


def pagerank_inputs(rng, nodes, edges, steps):
    popular = rng.permutation(nodes)[(nodes * rng.random(edges) ** 2).astype("int64")]
    return np.sort(rng.integers(0, nodes - nodes // 20, edges)), popular, nodes, 0.85, steps


def life_diagonal_rolls(xp, board, steps):
    """Conway's rules on a torus."""
    for _ in range(steps):
        neighbours = sum(
            xp.roll(board, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j
        )
        board = ((neighbours == 3) | ((board == 1) & (neighbours == 2))).astype(xp.uint8)
    return board, xp.count_nonzero(board)


def life_diagonal_rolls_inputs(rng, n, steps):
    return (rng.random((n, n)) < 0.3).astype("uint8"), steps


def attention(xp, q, k, v):
    """Causal scaled dot-product attention, for each sequence and head."""
    scores = q @ xp.swapaxes(k, -1, -2) / math.sqrt(q.shape[-1])
    position = xp.arange(q.shape[-2])
    scores = xp.where(position[:, None] >= position[None, :], scores, -xp.inf)
    weights = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights @ v


def attention_inputs(rng, batch, heads, tokens, width):
    return list(rng.standard_normal((3, batch, heads, tokens, width), dtype="float32"))


def asian_option(xp, noise, spot, strike, rate, sigma, years):
    """The Monte Carlo price, and its error, of a call on the mean price that a barrier cancels."""
    dt = years / noise.shape[1]
    returns = (rate - 0.5 * sigma**2) * dt + sigma * math.sqrt(dt) * noise
    paths = spot * xp.exp(xp.cumsum(returns, axis=1))
    alive = xp.min(paths, axis=1) > 0.8 * spot
    payoff = math.exp(-rate * years) * xp.maximum(paths.mean(axis=1) - strike, 0) * alive
    return payoff.mean(), xp.sqrt(xp.var(payoff) / len(payoff))


def asian_option_inputs(rng, paths, days):
    return rng.standard_normal((paths, days)), 100.0, 105.0, 0.03, 0.25, 1.0


def mandelbrot_counts(xp, re, im, steps):
    """How many steps each point of a grid takes to escape."""
    c = re[None, :] + 1j * im[:, None]
    z = xp.zeros_like(c)
    count = xp.zeros(c.shape, dtype=xp.int32)
    for _ in range(steps):
        inside = xp.abs(z) <= 2
        z = xp.where(inside, z * z + c, z)
        count += inside
    return count


def mandelbrot_counts_inputs(rng, n, steps):
    return np.linspace(-2.1, 0.7, n), np.linspace(-1.3, 1.3, n), steps


PROGRAMS = {
    "logistic_descent": dict(
        run=logistic_descent,
        inputs=logistic_descent_inputs,
        tolerance=1e-4,
        small=dict(n=3000, d=20, steps=5),
        full=dict(n=1_000_000, d=50, steps=20),
    ),
    "mlp_training": dict(
        run=mlp_training,
        inputs=mlp_training_inputs,
        tolerance=2e-4,
        small=dict(n=200, d=30, width=40, classes=10, steps=3),
        full=dict(n=50_000, d=100, width=256, classes=10, steps=10),
    ),
    "adam_clipped": dict(
        run=adam_clipped,
        inputs=adam_clipped_inputs,
        tolerance=2e-5,
        small=dict(width=24, layers=2),
        full=dict(width=768, layers=6),
    ),
    "particle_in_cell": dict(
        run=particle_in_cell,
        inputs=particle_in_cell_inputs,
        tolerance=1e-8,
        small=dict(n=5000, cells=64, steps=3),
        full=dict(n=4_000_000, cells=2000, steps=5),
    ),
    "pagerank": dict(
        run=pagerank,
        inputs=pagerank_inputs,
        tolerance=1e-8,
        small=dict(nodes=1000, edges=8000, steps=5),
        full=dict(nodes=1_000_000, edges=10_000_000, steps=10),
    ),
    "life_diagonal_rolls": dict(
        run=life_diagonal_rolls,
        inputs=life_diagonal_rolls_inputs,
        tolerance=0,
        small=dict(n=70, steps=4),
        full=dict(n=4000, steps=20),
    ),
    "attention": dict(
        run=attention,
        inputs=attention_inputs,
        tolerance=2e-5,
        small=dict(batch=2, heads=3, tokens=50, width=16),
        full=dict(batch=8, heads=12, tokens=1024, width=64),
    ),
    "asian_option": dict(
        run=asian_option,
        inputs=asian_option_inputs,
        tolerance=1e-10,
        small=dict(paths=500, days=50),
        full=dict(paths=400_000, days=252),
    ),
    "mandelbrot_counts": dict(
        run=mandelbrot_counts,
        inputs=mandelbrot_counts_inputs,
        tolerance=0,
        outliers=1e-5,
        small=dict(n=60, steps=20),
        full=dict(n=1500, steps=50),
    ),
}
