//! Special functions of each element, like `scipy.special`.
