//! Convolution, recursive filters, resampling and spectra, like `scipy.signal`.
