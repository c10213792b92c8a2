//! Fft.
