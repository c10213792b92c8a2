//! Makes a compiler's messages follow `#line`, where the compiler does not.

/// How NVIDIA's compiler and Oclgrind start a message, before the line's number in the whole source.
const PREFIXES: [&str; 2] = ["<kernel>:", "input.cl:"];

pub(crate) fn renumbered(log: &str, source: &str) -> String {
    let message = |line: &str| renumbered_message(line, source).unwrap_or_else(|| line.into());
    log.lines().map(message).collect::<Vec<_>>().join("\n")
}

fn renumbered_message(message: &str, source: &str) -> Option<String> {
    let located = PREFIXES.iter().find_map(|prefix| message.strip_prefix(prefix))?;
    let (line, rest) = located.split_once(':')?;
    let earlier: Vec<_> =
        source.lines().take(line.parse::<usize>().ok()?.checked_sub(1)?).collect();
    earlier.iter().rev().enumerate().find_map(|(between, line)| {
        let (first, file) = line.strip_prefix("#line ")?.split_once(' ')?;
        let number = first.parse::<usize>().ok()?.checked_add(between)?;
        Some(format!("{}:{number}:{rest}", file.trim_matches('"')))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_message_counts_from_the_nearest_directive_above_it() {
        let source = "ours\n#line 1 \"preamble\"\na\n#line 1 \"code\"\nb\nc";
        let log = "<kernel>:1:2: x\n<kernel>:3:4: y\ninput.cl:6:1: z\n  c";
        assert_eq!(
            super::renumbered(log, source),
            "<kernel>:1:2: x\npreamble:1:4: y\ncode:2:1: z\n  c"
        );
    }
}
