//! A profile as a table.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::record::gigabytes_per_second;
use super::{Location, Profile, Record};

const HEADINGS: [&str; 9] =
    ["time", "share", "calls", "bytes", "GB/s", "compile", "kernel", "source", "fuses"];
/// So many columns, from the left, hold numbers.
const NUMBERS: usize = 6;
/// A cell is cut short after so many characters. The records and the trace have it all.
const WIDEST: usize = 60;

/// The records of one kernel at the same lines.
#[derive(Default)]
struct Group {
    calls: usize,
    bytes: u64,
    device_time: Duration,
    compile_time: Duration,
}

pub(super) fn write(profile: &Profile, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut groups = BTreeMap::<_, Group>::new();
    for record in profile.records() {
        let group = groups.entry((record.locations(), record.name(), record.label())).or_default();
        group.calls += usize::from(record.has_run());
        group.bytes += record.bytes();
        group.device_time += record.device_time();
        group.compile_time += record.compile_time();
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, group)| Reverse(group.device_time));

    let total = profile.device_time();
    let mut rows = vec![HEADINGS.map(String::from)];
    for ((locations, name, label), Group { calls, bytes, device_time, compile_time }) in groups {
        let share = device_time.div_duration_f64(total.max(Duration::from_nanos(1)));
        rows.push([
            time(device_time),
            format!("{:.0}%", 100.0 * share),
            calls.to_string(),
            size(bytes),
            gigabytes_per_second(bytes, device_time)
                .map_or("-".into(), |rate| format!("{rate:.1}")),
            if compile_time.is_zero() { "-".into() } else { time(compile_time) },
            one_line(name),
            one_line(&sources(locations)),
            one_line(label),
        ]);
    }

    let launches: u64 = profile.records().iter().map(Record::launches).sum();
    let plural = if launches == 1 { "" } else { "es" };
    let (device, running, compiling) =
        (profile.device(), time(total), time(profile.compile_time()));
    write!(
        f,
        "{device}: {launches} launch{plural}, {running} on the device, {compiling} compiling"
    )?;
    if rows.len() > 1 { write_rows(&rows, NUMBERS, f) } else { Ok(()) }
}

/// Writes each row on a new line. So many columns, from the left, hold `numbers`.
pub(super) fn write_rows<const N: usize>(
    rows: &[[String; N]],
    numbers: usize,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    for row in rows {
        let pad = |(column, (cell, width)): (usize, (&String, usize))| match column < numbers {
            true => format!("{cell:>width$}"),
            false => format!("{cell:width$}"),
        };
        let cells: Vec<_> = row.iter().zip(widths).enumerate().map(pad).collect();
        write!(f, "\n{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}

pub(super) fn size(bytes: u64) -> String {
    if bytes == 0 { "-".into() } else { scaled(bytes as f64, &["B", "kB", "MB", "GB", "TB"]) }
}

fn time(time: Duration) -> String {
    scaled(time.as_nanos() as f64, &["ns", "us", "ms", "s"])
}

/// `amount` to about three digits. Each of the `units` is 1000 times the one before.
fn scaled(mut amount: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while amount >= 999.5 && unit + 1 < units.len() {
        (amount, unit) = (amount / 1000.0, unit + 1);
    }
    let decimals =
        if unit == 0 { 0 } else { usize::from(amount < 99.95) + usize::from(amount < 9.995) };
    format!("{amount:.decimals$} {}", units[unit])
}

/// Such as `heat.py:7,8 main.py:20`, without the folders.
fn sources(locations: &[Location]) -> String {
    let describe = |same_file: &[Location]| {
        let place = same_file[0].place();
        let lines = Vec::from_iter(same_file.iter().filter_map(|at| Some(at.line()?.to_string())));
        match place.rsplit(['/', '\\']).next() {
            Some(file) if !lines.is_empty() => format!("{file}:{}", lines.join(",")),
            _ => place.into(),
        }
    };
    Vec::from_iter(locations.chunk_by(|a, b| a.place() == b.place()).map(describe)).join(" ")
}

/// A file's name may hold anything, and must not break the row or steer a terminal.
fn one_line(text: &str) -> String {
    let shown = text.chars().take(WIDEST).map(|c| if c.is_control() { '?' } else { c });
    shown.chain(text.chars().nth(WIDEST).map_or("", |_| "...").chars()).collect()
}
