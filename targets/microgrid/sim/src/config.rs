//! The parameters of the machine: their names, defaults, limits and text form.

use std::collections::BTreeMap;
use std::fmt;

/// The description of one parameter.
#[derive(Debug)]
pub struct Parameter {
    pub key: &'static str,
    pub default: u64,
    pub min: u64,
    pub max: u64,
    pub meaning: &'static str,
}

impl Parameter {
    /// Writes a value as TOML does: switches are `true` or `false`.
    pub fn show(&self, value: u64) -> String {
        if self.max == 1 { (value == 1).to_string() } else { value.to_string() }
    }
}

macro_rules! parameters {
    ($($field:ident $key:literal = $default:literal in $min:literal..=$max:literal $meaning:literal;)*) => {
        /// A value for every one of the [`PARAMETERS`]. Prints as TOML that reads back.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Config {
            $(pub(crate) $field: u64,)*
            program: BTreeMap<String, u64>,
        }

        /// Every parameter of the machine.
        pub const PARAMETERS: &[Parameter] = &[
            $(Parameter { key: $key, default: $default, min: $min, max: $max, meaning: $meaning },)*
        ];

        impl Default for Config {
            fn default() -> Self {
                Config { $($field: $default,)* program: BTreeMap::new() }
            }
        }

        impl Config {
            /// The value of a parameter, if there is one of that name.
            pub fn get(&self, key: &str) -> Option<u64> {
                match key {
                    $($key => Some(self.$field),)*
                    _ => self.program.get(key).copied(),
                }
            }

            fn get_mut(&mut self, key: &str) -> Option<&mut u64> {
                match key {
                    $($key => Some(&mut self.$field),)*
                    _ => self.program.get_mut(key),
                }
            }
        }
    };
}

parameters! {
    cores "cores" = 128 in 1..=1024 "Cores on the chip";
    mhz "core.mhz" = 1000 in 1..=100_000 "Clock of the cores and all networks";
    registers "core.registers" = 1024 in 64..=32_768 "Registers of each type, allotted in blocks of 32";
    threads "core.threads" = 256 in 2..=1024 "Thread table entries";
    families "core.families" = 32 in 2..=1024 "Family table entries";
    refill "core.refill" = 6 in 0..=1000 "Cycles from a thread being ready to its next issue";
    load_use "core.load_use" = 2 in 0..=1000 "Cycles from issue to the memory stage";
    family_event "family.event" = 1 in 1..=1000 "Cycles to handle a message, or to start or clean up a thread";
    family_create "family.create" = 10 in 1..=1000 "Cycles to set up a family's registers";
    interface "network.interface" = 2 in 1..=1000 "Cycles for a message to leave one unit and enter another";
    delegation "network.delegation" = 1 in 0..=1000 "Further cycles if that is on another core";
    link "network.link" = 2 in 1..=1000 "Cycles from a core to its neighbour";
    fpu_cores "fpu.cores" = 2 in 1..=1024 "Cores that share an FPU";
    fpu_adders "fpu.adders" = 2 in 1..=16 "Pipelined adders";
    fpu_multipliers "fpu.multipliers" = 1 in 1..=16 "Pipelined multipliers";
    fpu_add "fpu.add" = 3 in 1..=1000 "Cycles to add";
    fpu_multiply "fpu.multiply" = 3 in 1..=1000 "Cycles to multiply";
    fpu_divide "fpu.divide" = 8 in 1..=1000 "Cycles to divide, unpipelined";
    fpu_root "fpu.root" = 10 in 1..=1000 "Cycles for a square root, unpipelined";
    line "cache.line" = 64 in 16..=1024 "Bytes in a line of any cache";
    l1i_bytes "l1i.bytes" = 2048 in 16..=1_048_576 "Instruction cache size";
    l1i_ways "l1i.ways" = 4 in 1..=64 "Its associativity";
    l1d_bytes "l1d.bytes" = 4096 in 16..=1_048_576 "Data cache size";
    l1d_ways "l1d.ways" = 4 in 1..=64 "Its associativity";
    store_buffer "l1d.store_buffer" = 4 in 0..=1000 "Cycles a store may wait for the bus before the core stalls";
    open_stores "l1d.open_stores" = 256 in 1..=4096 "Unacknowledged stores before the core stalls";
    l2_cores "l2.cores" = 4 in 1..=1024 "Cores on the bus of one L2";
    l2_bytes "l2.bytes" = 131_072 in 16..=16_777_216 "L2 size";
    l2_ways "l2.ways" = 4 in 1..=64 "Its associativity";
    l2_bus "l2.bus" = 1 in 1..=1000 "Cycles to cross the bus, which takes one request a cycle";
    l2_access "l2.access" = 1 in 1..=1000 "Cycles to look up a line";
    ring_caches "ring.caches" = 8 in 1..=1024 "L2s on one ring";
    ring_roots "ring.roots" = 4 in 1..=64 "Root directories, each with a DDR channel";
    ring_hop "ring.hop" = 2 in 1..=1000 "Cycles per ring link, which takes one message a cycle";
    ddr_mhz "ddr.mhz" = 800 in 1..=100_000 "DDR command clock";
    ddr_banks "ddr.banks" = 16 in 1..=1024 "Banks per channel, over all ranks";
    ddr_row "ddr.row" = 1024 in 1024..=1_048_576 "Bytes in a row";
    ddr_burst "ddr.burst" = 64 in 16..=1024 "Bytes in a burst";
    ddr_ccd "ddr.ccd" = 4 in 1..=1000 "DDR clocks per burst";
    ddr_cl "ddr.cl" = 11 in 1..=1000 "DDR clocks from a read to its data";
    ddr_cwl "ddr.cwl" = 8 in 1..=1000 "DDR clocks from a write to its data";
    ddr_rcd "ddr.rcd" = 11 in 1..=1000 "DDR clocks to open a row";
    ddr_rp "ddr.rp" = 11 in 1..=1000 "DDR clocks to close a row";
    ddr_ras "ddr.ras" = 28 in 1..=1000 "DDR clocks that a row stays open at least";
    ddr_wr "ddr.wr" = 12 in 1..=1000 "DDR clocks from written data to closing its row";
    io_latency "io.latency" = 20 in 1..=1_000_000_000 "Cycles for any transfer to or from the host";
    io_width "io.width" = 8 in 1..=1_048_576 "Bytes transferred per cycle";
    heap_mib "memory.heap_mib" = 4095 in 1..=4095 "Largest heap";
    stack_kib "memory.stack_kib" = 8192 in 1..=1_048_576 "Largest stack of a thread";
    check_fences "sim.check_fences" = 0 in 0..=1 "Fault on a load of another thread's unacknowledged store";
    skip_idle "sim.skip_idle" = 1 in 0..=1 "Jump over cycles in which nothing happens; changes no result";
}

/// A setting that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError(String);

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ConfigError {}

impl Config {
    /// Adds the parameter `program.NAME`, which only the simulated software gives a meaning.
    pub fn declare(&mut self, name: &str, default: u64) {
        self.program.insert(format!("program.{name}"), default);
    }

    /// Applies one `KEY=VALUE`.
    pub fn set(&mut self, assignment: &str) -> Result<(), ConfigError> {
        let Some((key, text)) = assignment.split_once('=') else {
            return Err(ConfigError(format!("`{assignment}` is not of the form KEY=VALUE")));
        };
        let value = text.trim().parse().unwrap_or_else(|_| toml::Value::from(text));
        self.assign(key.trim(), &value)
    }

    /// Applies every setting of a TOML document, or none if one is wrong.
    pub fn apply_toml(&mut self, text: &str) -> Result<(), ConfigError> {
        let table = text.parse().map_err(|error| ConfigError(format!("{error}")))?;
        let mut changed = self.clone();
        changed.assign_table("", &table)?;
        *self = changed;
        Ok(())
    }

    /// All keys with their values.
    pub fn values(&self) -> impl Iterator<Item = (&str, u64)> {
        let keys = PARAMETERS.iter().map(|p| p.key).chain(self.program.keys().map(String::as_str));
        keys.filter_map(|key| Some((key, self.get(key)?)))
    }

    /// Checks the rules that span several parameters, which may be set in any order.
    pub fn check(&self) -> Result<(), ConfigError> {
        if !self.line.is_power_of_two() {
            return Err(ConfigError(format!("cache.line is {}, not a power of two", self.line)));
        }
        let caches = [
            ("l1i", self.l1i_bytes, self.l1i_ways),
            ("l1d", self.l1d_bytes, self.l1d_ways),
            ("l2", self.l2_bytes, self.l2_ways),
        ];
        for (name, bytes, ways) in caches {
            let set = ways * self.line;
            if bytes % set != 0 || !(bytes / set).is_power_of_two() {
                return Err(ConfigError(format!(
                    "{name}.bytes is {bytes}, but must be {name}.ways x cache.line ({set}) times a \
                     power of two"
                )));
            }
        }
        Ok(())
    }

    fn assign_table(&mut self, prefix: &str, table: &toml::Table) -> Result<(), ConfigError> {
        table.iter().try_for_each(|(name, value)| match value {
            toml::Value::Table(inner) => self.assign_table(&format!("{prefix}{name}."), inner),
            _ => self.assign(&format!("{prefix}{name}"), value),
        })
    }

    fn assign(&mut self, key: &str, value: &toml::Value) -> Result<(), ConfigError> {
        let limits = PARAMETERS.iter().find(|p| p.key == key).map(|p| (p.min, p.max));
        let (min, max) = limits.unwrap_or((0, i64::MAX as u64));
        let Some(place) = self.get_mut(key) else { return Err(self.unknown(key)) };
        let number = match *value {
            toml::Value::Integer(number) => u64::try_from(number).ok(),
            toml::Value::Boolean(on) if max == 1 => Some(u64::from(on)),
            _ => None,
        };
        *place = number.filter(|number| (min..=max).contains(number)).ok_or_else(|| {
            ConfigError(match max {
                1 => format!("{key} must be true or false, not {value}"),
                _ => format!("{key} must be a whole number from {min} to {max}, not {value}"),
            })
        })?;
        Ok(())
    }

    fn unknown(&self, key: &str) -> ConfigError {
        let related = |other: &&str| other.split('.').any(|part| key.split('.').any(|p| p == part));
        let all = || self.values().map(|(key, _)| key);
        let mut known: Vec<&str> = all().filter(related).collect();
        if known.is_empty() {
            known = all().collect();
        }
        ConfigError(format!("unknown parameter `{key}`; there are {}", known.join(", ")))
    }
}

impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.values().try_for_each(|(key, value)| match PARAMETERS.iter().find(|p| p.key == key) {
            Some(p) => writeln!(f, "{:<28} # {}", format!("{key} = {}", p.show(value)), p.meaning),
            None => writeln!(f, "{key} = {value}"),
        })
    }
}
