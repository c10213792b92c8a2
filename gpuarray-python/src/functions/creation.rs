//! New arrays and copies.

use gpuarray::MeshIndexing;

use crate::convert::{ArrayLike, Ints, Kept, Memory, Number, Type, TypeOrDefault, worded};
use crate::device::Place;

worded!(Indexing(MeshIndexing): "xy" => MeshIndexing::Xy, "ij" => MeshIndexing::Ij);

functions! {
    empty(shape: Ints, dtype: TypeOrDefault, order: Memory, device: Place)
        => device.0.empty(shape.shape(order), dtype.on(device.0)).map(Kept);
    full(shape: Ints, value: Number, dtype: TypeOrDefault, order: Memory, device: Place)
        => device.0.full(shape.shape(order), value.0, dtype.on(device.0)).map(Kept);
    empty_like(x: ArrayLike) => x.empty_like().map(Kept);
    full_like(x: ArrayLike, value: Number) => x.full_like(value.0).map(Kept);
    arange(start: Number, stop: Number, step: Number, dtype: TypeOrDefault, device: Place)
        => device.0.arange(start.0, stop.0, step.0, dtype.on(device.0));
    linspace(start: Number, stop: Number, count: usize, endpoint: bool, dtype: Type, device: Place)
        => match endpoint {
            true => device.0.linspace(start.0..=stop.0, count, dtype.0),
            false => device.0.linspace(start.0..stop.0, count, dtype.0),
        };
    geomspace(start: Number, stop: Number, count: usize, endpoint: bool, dtype: Type, device: Place)
        => match endpoint {
            true => device.0.geomspace(start.0..=stop.0, count, dtype.0),
            false => device.0.geomspace(start.0..stop.0, count, dtype.0),
        };
    linspace_to(start: ArrayLike, stop: ArrayLike, count: usize, endpoint: bool)
        => start.linspace_to(&stop, count, endpoint);
    geomspace_to(start: ArrayLike, stop: ArrayLike, count: usize, endpoint: bool)
        => start.geomspace_to(&stop, count, endpoint);
    eye(rows: usize, columns: usize, k: isize, dtype: TypeOrDefault, device: Place)
        => device.0.eye(rows, columns, k, dtype.on(device.0));
    tri(rows: usize, columns: usize, k: isize, dtype: TypeOrDefault, device: Place)
        => device.0.tri(rows, columns, k, dtype.on(device.0));
    meshgrid(vectors: Vec<ArrayLike>, indexing: Indexing) => gpuarray::meshgrid(&vectors, indexing.0);
    vander(x: ArrayLike, columns: usize, increasing: bool) => x.vander(columns, increasing);
    copy(x: ArrayLike, order: Memory) => x.try_copy(order.0).map(Kept);
    to_device(x: ArrayLike, device: Place) => x.to_device(device.0).map(Kept);
}
