//! Arrays as sets, and orders by several keys.
