//! Plans factorisations: one launch where a team of threads can hold a matrix, and else many.

mod blocked;
mod launches;
mod teams;

use blocked::Blocked;
use teams::Teams;

use super::{Limits, Plan};
use crate::task::{Linalg, Routine};

pub(super) fn plan(task: &Linalg, limits: &Limits, plan: &mut Plan) {
    if let Some(teams) = Teams::on_chip(task, limits) {
        return plan.launches.push(launches::resident(task, &teams));
    }
    if !task.is_in_place {
        return task
            .staged(false, |bytes| plan.temporary(bytes))
            .iter()
            .for_each(|it| plan.add(it));
    }
    let stack = |n: usize| task.slots[n].as_ref().expect("the routine has it").stack();
    let (a, mut blocked) = (stack(0), Blocked::new(task.a().dtype, plan));
    let all = 0..a.extents()[1];
    match task.routine {
        Routine::Lu => blocked.lu(&a, &stack(2), all),
        Routine::Solve => blocked.solve([&a, &stack(1), &stack(2), &stack(3)]),
        Routine::Triangular { is_upper, is_unit } => {
            blocked.substitute(&a, (is_upper, is_unit), &stack(1))
        }
        Routine::Cholesky => blocked.cholesky(&a, &stack(3)),
        Routine::Qr => blocked.qr(&a, &stack(2)),
        Routine::FormQ => blocked.form_q(&a, &stack(2)),
        Routine::Tridiagonal => launches::tridiagonal(task, plan),
        Routine::Eigh | Routine::Svd => {
            plan.launches.push(launches::resident(task, &Teams::in_global(task, limits)))
        }
    }
}
