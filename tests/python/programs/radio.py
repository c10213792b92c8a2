"""Sends a message over an echoing channel by OFDM, with a Hamming code, and decodes it."""

import numpy as np

message = b"Arrays that run unchanged are arrays that you can trust. " * 3
bits = np.unpackbits(np.frombuffer(message, dtype=np.uint8))
parity = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1], [1, 1, 1]], dtype=np.uint8)
generator = np.block([np.eye(4, dtype=np.uint8), parity])
checker = np.hstack([parity.T, np.identity(3, np.uint8)])
coded = (bits.reshape(-1, 4) @ generator % 2).ravel(order="F")

carriers, prefix = 64, 8
step = next(k for k in range(37, 99) if np.gcd(k, coded.size) == 1)
interleaver = np.arange(coded.size) * step % coded.size
padded = np.resize(coded[interleaver], -(-coded.size // (4 * carriers)) * 4 * carriers)
nibbles = np.bitwise_or.reduce(padded.reshape(-1, 4) << np.arange(3, -1, -1), axis=1)
gray = np.arange(4) ^ (np.arange(4) >> 1)
levels = np.empty(4)
np.put(levels, gray, [-3, -1, 1, 3])
constellation = np.add.outer(levels, 1j * levels).flatten() / np.sqrt(10)
pilot = np.exp(-1j * np.pi * np.arange(carriers) ** 2 / carriers)
blocks = np.fft.ifft(np.vstack((pilot, constellation[nibbles].reshape(-1, carriers))), norm="ortho")
sent = np.pad(blocks, [(0, 0), (prefix, 0)], mode="wrap").reshape(-1)

echoes = np.trim_zeros(np.array([1, 0, 0.4j, -0.2, 0, 0]), "b")
received = np.concatenate([np.zeros(37), np.convolve(sent, echoes), np.zeros(20)])
received += 0.03 * np.exp(1j * np.arange(received.size) ** 2 * 0.7)
start = int(np.abs(np.correlate(received, blocks[0], "valid")).argmax()) - prefix
frames = received[start : start + sent.size].reshape(blocks.shape[0], -1)
first, *_ = spectra = np.fft.fft(np.delete(frames, np.s_[:prefix], axis=1), norm="ortho")
equalised = (spectra[1:] / (first / pilot)).ravel()
decided = np.abs(np.subtract.outer(equalised, constellation)).argmin(axis=1).astype(np.uint8)
heard = np.unpackbits(decided[:, None], axis=1)[:, 4:].ravel()[: coded.size]
np.bitwise_xor.at(heard, [5, 900, 1701], 1)
words = heard[np.argsort(interleaver)].reshape(-1, 7, order="F")
syndromes = words @ checker.T % 2
words ^= (syndromes[:, None, :] == checker.T).all(axis=2)
text = np.packbits(words[:, :4]).tobytes()

taps = np.sinc(0.25 * (np.arange(33) - 16)) * np.kaiser(33, 7.0)
response = 20 * np.log10(np.abs(np.fft.rfft(taps / taps.sum(), 256)) + 1e-6)
mantissas, exponents = np.frexp(taps)
rounded = np.ldexp(np.rint(mantissas * 256) / 256, exponents)
peak = np.percentile(np.abs(sent) ** 2, 99.5) / np.mean(np.square(np.abs(sent)))
RESULTS = [text == message, start, np.count_nonzero(syndromes.any(1)), response[:40], peak]
RESULTS += [rounded[1:-1:2], np.binary_repr(int(nibbles[0]), 4), np.roots(echoes).size]
