//! Connected components.
//!
//! Runs along the last axis are the nodes of a graph, numbered in C order. Each component's least
//! node becomes its root, so counting roots gives SciPy's numbering.

use gpuarray_core::internal::{During, Function, repeat_while};
use gpuarray_core::{Array, DType, Index, Kind, PadMode, Result, checked, s};

use super::cache::cached;
use super::grid::{dense_strides, position_dtype};

/// How many parents a node follows in one launch, which divides the depth of each tree by that.
/// Neighbours wait for the deepest, so the first launch goes a short way, which is often enough.
const JUMPS: [usize; 2] = [6, 128];

/// Numbers the connected sets of elements that are not 0, like `scipy.ndimage.label`. Gives the
/// labels, with 0 for the background, and their count.
///
/// `structure` says which neighbours touch, and has extent 3 along each axis. Without one, those
/// touch that share a face. [`Footprint::to_array`](super::Footprint::to_array) makes one of a
/// footprint. Labels are i32, or i64 from 2^31 - 2 elements, and count from 1 in the order of each
/// set's first element. This waits for the device.
///
/// # Errors
/// If `input` is complex, or `structure` has the wrong shape or is not symmetric about its centre.
///
/// ```
/// use gpuarray::scipy::ndimage::label;
/// let image = gpuarray::array![[1, 0, 1], [0, 1, 1]]?;
/// let (labels, count) = label(&image, None)?;
/// gpuarray::assert_close!(labels, [[1, 0, 2], [0, 2, 2]]);
/// assert_eq!(count, 2);
/// let corners_too = image.device().ones((3, 3), gpuarray::DType::Bool)?;
/// assert_eq!(label(&image, Some(&corners_too))?.1, 1);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias = "connected_components")]
pub fn label(input: &Array, structure: Option<&Array>) -> Result<(Array, usize)> {
    components(input, structure).during("label")
}

fn components(input: &Array, structure: Option<&Array>) -> Result<(Array, usize)> {
    if input.dtype().kind() == Kind::Complex {
        bail!(DType, "the input must be real, not {}", input.dtype());
    }
    let (device, shape) = (input.device(), input.shape());
    let dtype = if input.size() < i32::MAX as usize - 1 { DType::I32 } else { DType::I64 };
    let moves = later_neighbours(structure, input.ndim())?;
    if input.size() <= 1 {
        let labels = checked::astype(&checked::astype(input, DType::Bool)?, dtype)?;
        return Ok((labels.view(), labels.sum(..)?.item::<i64>()? as usize));
    }

    // With background before each axis, a neighbour is a fixed distance away in the flat array.
    let widths = Vec::from_iter(shape.iter().map(|&extent| (usize::from(extent > 1), 0)));
    let mask = checked::astype(input, DType::Bool)?.pad(&widths, PadMode::Constant(0.into()))?;
    let (padded, flat) = (mask.shape(), mask.reshape(-1)?);
    flat.eval()?;
    let strides = dense_strides(padded);
    let is_possible = |it: &&Vec<isize>| it.iter().zip(shape).all(|(&step, &n)| step == 0 || n > 1);
    let distance = |it: &Vec<isize>| it.iter().zip(&strides).map(|(a, b)| (a * b) as i64).sum();
    let mut distances: Vec<i64> = moves.iter().filter(is_possible).map(distance).collect();
    let has_runs = distances.contains(&1);
    distances.retain(|&distance| distance != 1);

    let nodes = number_nodes(&flat, has_runs)?;
    let count = nodes.index(s![-1])?.item_as::<i64>()? as usize;
    // Node 0 stands for the background.
    let own = device.arange(0, count + 1, 1, nodes.dtype())?;
    let mut roots = own.copy();
    if !distances.is_empty() {
        roots = join(roots, edges(&flat, &nodes, &distances, has_runs)?)?;
    }
    let ranks = roots.eq(&own).cumulative_sum_as(0, nodes.dtype())? - 1;
    let labels = checked::astype(&look_up(&ranks, &roots)?, dtype)?;
    labels.eval()?;
    let inner = Vec::from_iter(widths.iter().map(|width| Index::from(width.0..)));
    let nodes = (&nodes * &flat).reshape(padded)?.index(inner)?;
    Ok((look_up(&labels, &nodes)?, ranks.index(s![-1])?.item_as::<i64>()? as usize))
}

/// The moves from an element to those that touch it and follow it in C order.
fn later_neighbours(structure: Option<&Array>, ndim: usize) -> Result<Vec<Vec<isize>>> {
    let Some(structure) = structure else {
        let unit = |axis| (0..ndim).map(|other| isize::from(other == axis)).collect();
        return Ok((0..ndim).map(unit).collect());
    };
    let shape = structure.shape();
    if shape != vec![3; ndim] {
        bail!(Shape, "the structure needs {ndim} axes of extent 3, but has the shape {shape:?}");
    }
    let touches = checked::astype(structure, DType::Bool)?.to_vec::<bool>()?;
    if !touches.iter().eq(touches.iter().rev()) {
        bail!(Value, "the structure must be symmetric about its centre");
    }
    let strides = dense_strides(shape);
    let steps = |place: usize| strides.iter().map(|it| place as isize / it % 3 - 1).collect();
    Ok((touches.len() / 2 + 1..touches.len()).filter(|&place| touches[place]).map(steps).collect())
}

/// For each element of the flat `mask`, how many nodes have started.
fn number_nodes(mask: &Array, has_runs: bool) -> Result<Array> {
    let mut starts = mask.view();
    if has_runs {
        let [earlier, later] = [mask.index(s![..-1])?, mask.index(s![1..])?];
        starts = (later & !earlier).pad(&[(1, 0)], PadMode::Constant(0.into()))?;
    }
    starts.cumulative_sum_as(0, position_dtype(mask.size()))
}

/// The later and the earlier node of each pair that touch. Two runs count only where they first do.
fn edges(mask: &Array, nodes: &Array, distances: &[i64], has_runs: bool) -> Result<[Array; 2]> {
    // No element of an object comes before all its earlier neighbours have a place.
    let first = distances.iter().max().map_or(0, |&most| most as usize + usize::from(has_runs));
    let back = |steps: usize| mask.index([Index::from(first - steps..mask.size() - steps)]);
    let is_edge = mask.device().empty([distances.len(), mask.size() - first], DType::Bool)?;
    for (row, &distance) in distances.iter().enumerate() {
        let touch =
            |steps| -> Result<Array> { Ok(back(steps)? & back(steps + distance as usize)?) };
        is_edge.at(s![row]).set(if has_runs { touch(0)? & !touch(1)? } else { touch(0)? })?;
    }
    let found = is_edge.nonzero()?;
    let later = &found[1] + first;
    let earlier = &later - look_up(&mask.device().from_slice(distances)?, &found[0])?;
    Ok([look_up(nodes, &later)?, look_up(nodes, &earlier)?])
}

/// Gives each node the least one that `edges` connect it to.
///
/// In a round, each root hooks on to its least neighbour. One that neither hooks nor is hooked on
/// to must hook in the next, so the trees of a component halve in number every two rounds.
fn join(mut roots: Array, [mut greater, mut lesser]: [Array; 2]) -> Result<Array> {
    let (device, index) = (roots.device(), roots.dtype());
    let jump = Function::new(&[index, DType::I32], &[index], |scope| {
        let (node, most) = (scope.arguments[0], scope.arguments[1]);
        let first = [node, scope.load(0, node), scope.constant(1, DType::I32)];
        let [_, ancestor, _] = repeat_while(
            first,
            |[node, parent, jumps]| parent.lt(node) & jumps.lt(most),
            |[_, parent, jumps]| [parent, scope.load(0, parent), jumps + 1],
        );
        vec![ancestor]
    });
    while greater.size() > 0 {
        roots.at(s![&greater]).minimum(&lesser)?;
        // No tree is deeper than the edges that made it, and the one level that it had.
        let (mut depth, mut most) = ((greater.size() + 1).min(roots.size()), JUMPS[0]);
        while depth > 1 {
            let arguments = [(&roots).into(), most.into()];
            roots = jump.apply((device, roots.shape()), &arguments, &[&roots])?.remove(0);
            roots.eval()?;
            (depth, most) = (depth.div_ceil(most), JUMPS[1]);
        }
        let (a, b) = (look_up(&roots, &greater)?, look_up(&roots, &lesser)?);
        let left = a.ne(&b).nonzero()?.remove(0);
        if left.size() == 0 {
            break;
        }
        let (a, b) = (look_up(&a, &left)?, look_up(&b, &left)?);
        (greater, lesser) = (a.maximum(&b), a.minimum(&b));
    }
    Ok(roots)
}

/// Indexes a vector without the wait of a check.
fn look_up(table: &Array, indices: &Array) -> Result<Array> {
    let dtypes @ [index, element] = [indices.dtype(), table.dtype()];
    let load = cached(dtypes, move || {
        Function::new(&[index], &[element], |scope| vec![scope.load(0, scope.arguments[0])])
    });
    Ok(load.apply((table.device(), indices.shape()), &[indices.into()], &[table])?.remove(0))
}
