//! A profile in Chrome's trace format.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Location, Profile, Record};
use crate::error::{Error, Result};

/// The two tracks, which the format knows as threads.
const DEVICE: u32 = 1;
const COMPILER: u32 = 2;

pub(super) fn write(profile: &Profile, file: &mut impl Write) -> Result<()> {
    let name = |track: u32, name: &str| json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": track, "args": {"name": name}});
    let names = [name(DEVICE, &profile.device().info().id), name(COMPILER, "compiling")];
    let events = names.into_iter().chain(profile.records().iter().flat_map(events));
    write_all(events, BufWriter::new(file)).map_err(Error::io)
}

/// One event at a time, since a long profile's would take many times its own memory.
fn write_all(events: impl Iterator<Item = Value>, mut out: impl Write) -> io::Result<()> {
    out.write_all(b"{\"traceEvents\":[")?;
    for (number, event) in events.enumerate() {
        out.write_all(if number == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &event)?;
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}

fn events(record: &Record) -> impl Iterator<Item = Value> {
    let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
    let event = move |(track, start, duration)| {
        json!({
            "ph": "X",
            "name": record.name(),
            "pid": 1,
            "tid": track,
            "ts": microseconds(start),
            "dur": microseconds(duration),
            "args": {
                "fuses": record.label(),
                "source": Vec::from_iter(record.locations().iter().map(Location::to_string)),
                "launches": record.launches(),
                "bytes": record.bytes(),
                "GB/s": record.gigabytes_per_second(),
            },
        })
    };
    let compile = (COMPILER, record.called_at, record.compile_time());
    let run = (DEVICE, record.start(), record.device_time());
    let spans =
        [(!record.compile_time().is_zero()).then_some(compile), record.has_run().then_some(run)];
    spans.into_iter().flatten().map(event)
}
