//! Cuts a large elementwise kernel along the seams of its windows.
//!
//! Between the seams every operand is strided, so the interior of a stencil runs at full speed. The
//! thin margins share a launch, with the program that works everywhere.

use super::{Fusion, Inlined, Mode};
use crate::layout::Dims;
use crate::schedule::index_map::{IndexMap, Spans};
use crate::task::{Batch, Map, Stage, Task};

/// Enough for the boxes of a roll along three axes, and their margins.
const MOST_PIECES: usize = 32;

impl Fusion<'_> {
    /// Whether the present stage may yet be all of an elementwise kernel.
    pub(super) fn can_split(&self) -> bool {
        self.stage_number == 0 && matches!(self.attempt.mode, Mode::Map | Mode::Adopting)
    }

    /// Whether the kernel should be split. After a compile that takes two launches, and only the
    /// last may write in place.
    pub(super) fn splits(&self) -> bool {
        let target = self.attempt.target;
        self.has_seams
            && self.domain.size() >= target.splits_from()
            && !(target.compiles && self.destination.is_some())
    }

    /// `general` stores the root and then the `kept` values, over the whole domain.
    pub(super) fn split(&self, general: Stage, kept: &[Inlined]) -> Task {
        let target = self.attempt.target;
        let (mut left, mut pieces) = (vec![self.domain.spans()], Vec::new());
        while let Some(spans) = left.pop() {
            // A margin's own program would cost a compile.
            let has_room = !target.compiles && pieces.len() + left.len() < MOST_PIECES;
            let is_worth_it = pieces.is_empty() || has_room && size(&spans) >= target.splits_from();
            let interior = is_worth_it.then(|| self.interior(spans.clone(), &general, kept));
            let is_most = |inner: &Spans| size(inner) >= size(&spans) - size(&spans) / 8;
            match interior.flatten().filter(|(inner, _)| !target.compiles || is_most(inner)) {
                Some((inner, stage)) => {
                    left.extend(margins(spans, &inner));
                    pieces.push(narrowed(stage, &inner));
                }
                None => pieces.push(narrowed(general.clone(), &spans)),
            }
        }
        Batch::of_pieces(pieces)
    }

    /// A large box within `spans` that no seam crosses, and the stage that is right there.
    fn interior(&self, spans: Spans, general: &Stage, kept: &[Inlined]) -> Option<(Spans, Stage)> {
        let mut piece = Fusion::new(self.attempt);
        piece.effects.bindings.clone_from(&self.effects.bindings);
        piece.origins.clone_from(&self.origins);
        piece.domain.shape.clone_from(&self.domain.shape);
        piece.domain.piece = Some(spans);
        let mut results = vec![piece.root_element(&IndexMap::IDENTITY)?];
        results.extend(kept.iter().map(|kept| piece.element_of(kept.id, &kept.map)));
        for (output, result) in general.outputs.iter().zip(results) {
            piece.stage.write(output.clone(), result);
        }
        let is_alike = piece.first.is_empty() && piece.origins.len() == self.origins.len();
        is_alike.then_some((piece.domain.piece?, piece.stage.finish(Vec::new())))
    }
}

fn extents(spans: &Spans) -> Dims {
    spans.iter().map(|(first, last)| (last - first + 1) as usize).collect()
}

fn size(spans: &Spans) -> usize {
    extents(spans).iter().product()
}

/// Boxes that have each point of `outer` beyond `inner` once.
fn margins(mut outer: Spans, inner: &Spans) -> Vec<Spans> {
    let mut margins = Vec::new();
    for (axis, &(first, last)) in inner.iter().enumerate() {
        for side in [(outer[axis].0, first - 1), (last + 1, outer[axis].1)] {
            outer[axis] = side;
            margins.extend((side.0 <= side.1).then(|| outer.clone()));
        }
        outer[axis] = (first, last);
    }
    margins
}

fn narrowed(mut stage: Stage, spans: &Spans) -> Map {
    for operand in stage.operands_mut() {
        let steps = operand.strides.iter().zip(spans);
        operand.offset += steps.map(|(stride, (first, _))| stride * first).sum::<isize>();
    }
    Map::new(&extents(spans), stage)
}
