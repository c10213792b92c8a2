"""Lets allele frequencies drift in three populations, then scans their genotypes."""

import numpy as np

rng = np.random.default_rng(11)
loci, size, generations, sampled = 1500, 200, 40, 30
ancestral = rng.beta(3, 3, loci)
frequency = np.tile(ancestral, (3, 1))
for _ in range(generations):
    frequency = rng.binomial(2 * size, frequency) / (2 * size)
population = np.repeat(np.arange(3), sampled)
genotypes = rng.binomial(2, frequency[population]).astype(np.int8)
depth = rng.negative_binomial(5, 0.35, genotypes.shape)
calls = np.where(depth < 2, np.nan, genotypes)

p = np.nanmean(calls, axis=0) / 2
keep = (np.minimum(p, 1 - p) > 0.05) & (np.isnan(calls).mean(0) < 0.2)
calls, p = np.compress(keep, calls, axis=1), p[keep]
within = np.stack([np.nanmean(calls[population == k], 0) / 2 for k in np.unique(population)])
fixation = np.average(within.var(0, ddof=1) / (p * (1 - p)), weights=p * (1 - p))
expected = 1 - (1 - 1 / (2 * size)) ** generations + 1 / (2 * sampled)

scaled = np.nan_to_num((calls - 2 * p) / np.sqrt(2 * p * (1 - p)))
values, vectors = np.linalg.eigh(scaled @ scaled.T / scaled.shape[1])
components = vectors[:, np.argsort(values)[::-1][:2]]
centres = np.array([components[population == k].mean(0) for k in range(3)])
assigned = np.linalg.norm(components[:, None] - centres, axis=-1).argmin(1)
confusion = np.histogram2d(population, assigned, bins=3, range=[[0, 3], [0, 3]])[0]

# Kinship by opposite homozygotes, counted on packed bits.
absent, double = np.packbits(genotypes == 0, axis=1), np.packbits(genotypes == 2, axis=1)
opposite = np.bitwise_count(absent[:, None] & double).sum(-1)
opposite += opposite.T
pairs = np.triu_indices_from(opposite, 1)
related = np.equal.outer(population, population)[pairs]

haplotypes, copies = np.unique(genotypes[:, :3], axis=0, return_counts=True)
spectrum = np.bincount(genotypes.sum(0), minlength=2 * len(genotypes) + 1)
low, high = np.nanpercentile(np.where(depth > 0, depth, np.nan), [25, 75])

# The streams differ, so these are the findings and not the numbers.
RESULTS = [
    bool(abs(fixation / expected - 1) < 0.15),
    confusion,
    bool(opposite[pairs][related].mean() < opposite[pairs][~related].mean()),
    np.array_equal(opposite[0, 1], (abs(genotypes[0] - genotypes[1]) == 2).sum()),
    copies.sum(),
    haplotypes.shape[1],
    spectrum.sum(),
    bool(4 <= low <= 6 and 11 <= high <= 13),
]
