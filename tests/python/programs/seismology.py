"""Picks an earthquake on a line of stations, finds its slowness and its spectrum's corner."""

import io

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

rate, count, stations = 50.0, 1500, 8
t = np.arange(count) / rate
offsets = np.linspace(0, 3.5, stations)
arrivals = 12 + 0.28 * offsets + 0.03 * np.sin(7 * offsets)
lag = t - arrivals[:, np.newaxis]
hum = sum(np.sin(k * k * 1.7 * t + k * offsets[:, None] ** 2) / 90 for k in range(1, 9))
traces = np.where(lag > 0, np.exp(-1.5 * lag.clip(0)) * np.sin(2 * np.pi * 4 * lag), 0) + hum
traces += 0.02 * t + 0.3
traces[3, 200:210] = np.nan

# Fill the gap, remove the drift and taper the ends.
for trace in traces:
    gap = np.isnan(trace)
    if gap.any():
        trace[gap] = np.interp(t[gap], t[~gap], trace[~gap])
trend = np.polyfit(t, traces.T, 1)
traces -= np.outer(trend[0], t) + trend[1][:, None]
taper = np.ones(count)
taper[:50], taper[-50:] = np.split(np.hanning(100), 2)
traces *= taper

energy = np.pad(traces**2, ((0, 0), (199, 0)), mode="mean", stat_length=300)
long_term = sliding_window_view(energy, 200, axis=1).mean(-1)
short_term = sliding_window_view(energy[:, 190:], 10, axis=1).mean(-1)
picks = t[np.argmax(short_term / long_term > 8, axis=1)]
(slowness, origin), covariance = np.polyfit(offsets, picks, 1, cov=True)

spectra = np.fft.rfft(traces, axis=1)
frequencies = np.fft.rfftfreq(count, 1 / rate)
trials = np.linspace(0, 0.6, 31)
steering = np.exp(2j * np.pi * np.einsum("s,x,f->sxf", trials, offsets, frequencies))
power = np.trapezoid(np.abs((steering * spectra).sum(1)) ** 2, frequencies)
band = np.logical_and(frequencies >= 3, frequencies <= 5)
phase = np.unwrap(np.angle(spectra[1, band] * spectra[0, band].conj()))
delay = -np.gradient(phase, frequencies[band]).mean() / (2 * np.pi)
edges = np.searchsorted(frequencies, np.geomspace(0.5, 20, 9))
octaves = np.add.reduceat(np.abs(spectra), edges, axis=1)[:, :-1] / np.diff(edges)

report = io.StringIO()
np.savetxt(report, np.c_[offsets, picks], fmt="%.3f", delimiter=",", header="km,s")
report.seek(0)
km, seconds = np.loadtxt(report, delimiter=",", unpack=True)
RESULTS = [picks, slowness, origin, covariance, trials[power.argmax()], delay, km, seconds]
RESULTS += [np.median(20 * np.log10(octaves), axis=0), f"{slowness:.2f} s/km"]
