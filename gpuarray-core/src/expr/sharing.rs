//! Finds the work that *partners* have in common, such as one block of random bits. Those are the
//! elements whose positions differ only in two bits.

use super::{BinaryOp, Instr, Program, Reg};

pub(crate) const PARTNERS: usize = 4;
/// How far apart they are. Threads that each take all of them then still store neighbours together.
pub(crate) const PARTNER_STEP: usize = 32;

impl Program {
    /// For each node, how many partners in a row have the same value.
    ///
    /// `counting` has a bit for each position that counts the elements in order, from a multiple of
    /// `PARTNERS * PARTNER_STEP`. They agree once the bits in which they differ are masked off.
    pub(crate) fn sharing(&self, counting: u64) -> Vec<usize> {
        let instr = |reg: Reg| self.nodes[reg.index()].instr;
        let counts = |mut reg| {
            while let (Instr::Cast(from), true) = (instr(reg), self.dtype(reg).is_integer()) {
                reg = from;
            }
            matches!(instr(reg), Instr::Position(slot) if slot < 64 && counting >> slot & 1 == 1)
        };
        let (mut runs, mut loops) = (Vec::<usize>::new(), 0);
        for node in &self.nodes {
            loops += i32::from(node.instr == Instr::Loop);
            runs.push(match node.instr {
                _ if loops > 0 => 1,
                Instr::Load(_) | Instr::Position(_) | Instr::Argument(_) | Instr::Variable(_) => 1,
                Instr::Binary(BinaryOp::BitwiseAnd, a, b) if counts(a) => match instr(b) {
                    Instr::Constant(mask) => {
                        1 << ((mask.words()[0] / PARTNER_STEP as u64) | PARTNERS as u64)
                            .trailing_zeros()
                    }
                    _ => 1,
                },
                other => other.reads().map(|reg| runs[reg.index()]).min().unwrap_or(PARTNERS),
            });
            loops -= i32::from(node.instr == Instr::Repeat);
        }
        runs
    }
}
