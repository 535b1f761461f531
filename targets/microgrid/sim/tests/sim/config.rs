//! Setting and printing parameters.

use crate::support::{MANUAL, config};
use microgrid_sim::{Config, PARAMETERS};

#[test]
fn a_printed_configuration_reads_back() {
    let changed = config("cores=48 l2.bytes=0x4_0000 sim.check_fences=true program.a=9");
    let mut read = config("");
    read.apply_toml(&changed.to_string()).unwrap();
    assert_eq!(read, changed);
    assert_eq!(read.get("l2.bytes"), Some(262_144));
}

/// The sample is what `snetc sim --print-config` printed in commit 83f5363.
#[test]
fn a_released_configuration_still_reads_as_the_defaults() {
    let mut defaults = Config::default();
    defaults.declare("walkers", 4);
    defaults.declare("concurrency", 0);
    let mut read = defaults.clone();
    read.set("cores=2").unwrap();
    read.apply_toml(include_str!("../released/config.toml")).unwrap();
    assert_eq!(read, defaults);
}

#[test]
fn files_are_read_as_editors_save_them() {
    let mut read = config("");
    read.apply_toml("\u{feff}cores\t= 4 # größer\r\n\r\n[ddr]\r\ncl = 20\r\n").unwrap();
    assert_eq!(read, config("cores=4 ddr.cl=20"));
}

#[test]
fn bad_settings_are_refused_by_name() {
    let refusals = [
        ("l2.size=1", "unknown parameter `l2.size`; there are l2.cores, l2.bytes,"),
        ("program.walkers=1", "unknown parameter `program.walkers`"),
        ("cores=0", "cores must be a whole number from 1 to 1024, not 0"),
        ("cores=1025", "from 1 to 1024"),
        ("cores=-1", "not -1"),
        ("cores=many", "not \"many\""),
        ("cores=true", "not true"),
        ("sim.skip_idle=2", "must be true or false"),
        ("cores", "not of the form KEY=VALUE"),
    ];
    for (setting, message) in refusals {
        let error = Config::default().set(setting).unwrap_err().to_string();
        assert!(error.contains(message), "{setting}: {error}");
    }
    assert!(config("l1d.ways=3").check().unwrap_err().to_string().starts_with("l1d.bytes is 4096"));
    assert!(
        config("cache.line=48").check().is_err()
            && config("l1d.ways=3 l1d.bytes=768").check().is_ok()
    );
}

#[test]
fn a_bad_file_changes_nothing() {
    let mut config = Config::default();
    let error = config.apply_toml("cores = 2\n[ring]\nhops = 1").unwrap_err();
    assert!(error.to_string().contains("`ring.hops`"), "{error}");
    assert!(config.apply_toml("cores = 2\n[ring").unwrap_err().to_string().contains("line 2"));
    assert_eq!(config, Config::default());
}

#[test]
fn the_manual_lists_every_parameter() {
    let manual = std::fs::read_to_string(MANUAL).unwrap();
    let rows = PARAMETERS
        .iter()
        .map(|p| format!("| `{}` | {} | {} |", p.key, p.show(p.default), p.meaning));
    let missing: Vec<_> = rows.filter(|row| !manual.contains(row)).collect();
    assert!(missing.is_empty(), "the manual lacks\n{}", missing.join("\n"));
}
