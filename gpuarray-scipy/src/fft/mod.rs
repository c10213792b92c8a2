//! Cosine and sine transforms, beside the Fourier transforms, like `scipy.fft`.
