//! Where in the user's program a call came from.

use std::backtrace::Backtrace;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// The crates whose frames lie between a user's call and [`Site::here`], besides `std` and its kin.
const INNER_CRATES: [&str; 2] = ["gpuarray_core", "smallvec"];
const STANDARD_CRATES: [&str; 3] = ["std", "core", "alloc"];

/// Gives the file and the line of the user's code that is running.
type Finder = fn() -> Option<(String, u32)>;

static FINDER: OnceLock<Finder> = OnceLock::new();

/// Has `finder` tell where calls come from, for a language whose lines are not on Rust's stack. It
/// is called with a device locked, so it must not use one. Only the first call counts.
pub fn find_sites_with(finder: Finder) {
    FINDER.get_or_init(|| finder);
}

/// A place in the user's program. It prints as `file:line`, or as the function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    place: String,
    line: Option<u32>,
}

impl Location {
    /// The source file, or the function's name if the program has no debug information.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// The line of that file, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.line
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.place)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// A cheap handle to where a call came from.
#[derive(Clone)]
pub(crate) struct Site(Arc<Origin>);

enum Origin {
    Known(Location),
    /// Naming its frames takes far longer than capturing them, so that waits for the profile's end.
    Stack(Backtrace, OnceLock<Option<Location>>),
}

impl Site {
    /// The user's call that is in progress on this thread. It takes some microseconds.
    pub fn here() -> Option<Self> {
        let origin = match FINDER.get() {
            Some(find) => {
                let (place, line) = find()?;
                Origin::Known(Location { place, line: Some(line) })
            }
            None => Origin::Stack(Backtrace::force_capture(), OnceLock::new()),
        };
        Some(Self(Arc::new(origin)))
    }

    pub fn location(&self) -> Option<&Location> {
        match &*self.0 {
            Origin::Known(location) => Some(location),
            Origin::Stack(stack, found) => {
                found.get_or_init(|| first_outside(&stack.to_string())).as_ref()
            }
        }
    }
}

/// The innermost frame of the user's. A backtrace shows its frames only as text.
fn first_outside(backtrace: &str) -> Option<Location> {
    let mut lines = backtrace.lines().map(str::trim).peekable();
    while let Some(frame) = lines.next() {
        let function = frame.split_once(": ").map_or(frame, |(_, function)| function);
        let source = lines.next_if(|next| next.starts_with("at "));
        let source = source.and_then(|at| file_and_line(&at["at ".len()..]));
        let owner = crate_of(function);
        if owner.is_some_and(|name| INNER_CRATES.contains(&name) || STANDARD_CRATES.contains(&name))
        {
            continue;
        }
        match source {
            // An inlined function may be named without its path.
            Some((file, _)) if is_inner_file(file) => {}
            Some((file, line)) => return Some(Location { place: file.into(), line: Some(line) }),
            None if owner.is_some() => {
                return Some(Location { place: function.into(), line: None });
            }
            None => {}
        }
    }
    None
}

/// From `file:line:column`, or `file:line`.
fn file_and_line(text: &str) -> Option<(&str, u32)> {
    fn without_number(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    without_number(text).map(|last| without_number(last.0).unwrap_or(last))
}

/// The first crate that a function's name mentions, outside the arguments of a bare name.
fn crate_of(function: &str) -> Option<&str> {
    let (before, _) = function.split_once("::")?;
    let is_bare = !function.starts_with('<') && before.contains('<');
    before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|_| !is_bare)
}

fn is_inner_file(file: &str) -> bool {
    let parts: Vec<_> = file.split(['/', '\\']).collect();
    parts.windows(2).any(|pair| {
        // A registry adds the version to a crate's folder.
        let is_version = |(_, rest): &(&str, &str)| rest.starts_with(|c: char| c.is_ascii_digit());
        let folder = pair[0].rsplit_once('-').filter(is_version).map_or(pair[0], |(name, _)| name);
        pair[0] == "library" && STANDARD_CRATES.contains(&pair[1])
            || pair[1] == "src" && INNER_CRATES.contains(&&*folder.replace('-', "_"))
    })
}

#[cfg(test)]
mod tests {
    use super::first_outside;

    const INNER: &str = "   0: gpuarray_core::runtime::site::Site::here
   1: map<user::Row, ()>
             at /rustc/0123/library/core/src/option.rs:1165:29
   2: defer
             at /registry/gpuarray-core-0.1.0/src/graph/engine.rs:105:14
   3: <&gpuarray_core::array::Array as core::ops::arith::Add<T>>::add
   4: <unknown>
";

    #[test]
    fn the_first_frame_of_the_user_is_found() {
        let found = |outer: &str| first_outside(&format!("{INNER}{outer}")).map(|l| l.to_string());
        assert_eq!(found("   5: step\n  at ./core/src/a b.rs:7:9").unwrap(), "./core/src/a b.rs:7");
        assert_eq!(
            found("   5: app::step\n  at C:\\app\\main.rs:7").unwrap(),
            "C:\\app\\main.rs:7"
        );
        assert_eq!(found("   5: app::step\n   6: app::main").unwrap(), "app::step");
        assert_eq!(found("   5: __libc_start_main"), None);
    }
}
