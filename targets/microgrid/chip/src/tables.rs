//! The description of a network. The compiler writes it as data, and the runtime uses it in place.

use crate::shared::{shared_enum, shared_structs};

shared_enum! {
    /// The kind of a station. The kinds after `Box` have state, or at least run one job at a time.
    Kind = "kind" {
        Queue = "QUEUE",
        Box = "BOX",
        Cell = "CELL",
        Zip = "ZIP",
        StarCell = "STAR_CELL",
        Once = "ONCE",
        Sequencer = "SEQUENCER",
        ReorderBuffer = "REORDER_BUFFER",
        Output = "OUTPUT",
        Observe = "OBSERVE",
        Fold = "FOLD",
    }
}

shared_structs! {
    /// A label of a record. It is present if the word at `mask` has `bit`, or if `bit` is zero.
    Member = "member" {
        offset: "word",
        mask: "word",
        bit: "word",
        bytes: "word",
    }

    Layout = "layout" {
        number: "word",
        stride: "word",
        field_count: "word",
        fields: "const struct member *",
        /// The offsets of the split values and of the sequence numbers, each outermost first. On
        /// the chip a sequence number is the address of a `struct seq_entry`.
        keys: "const word *",
        seq_nos: "const word *",
        /// The offset of the origin, if the layout has one.
        origin: "word",
    }

    /// Where a port leads. See `PortPlan` of snet-abi.
    PortPlan = "port_plan" {
        target: "struct station *",
        keep: "word",
        next: "word",
        overtakes: "word",
    }

    /// A key by which released states are sorted. It is a field if `words` is zero, and otherwise a
    /// tag that takes `words` key words.
    SortKey = "sort_key" {
        words: "word",
        /// The offset of the field, or the number of the first key word.
        at: "word",
    }

    /// See `FoldPlan` of snet-abi.
    Fold = "fold" {
        run: "fold_function *",
        /// Only a fold with a stack has `finish` and `entry_bytes`.
        finish: "fold_function *",
        entry_bytes: "word",
        release: "struct station *",
        key_count: "word",
        keys: "const struct sort_key *",
        place: "const word *",
        /// The reorder buffers of the innermost enclosing combinators whose records are counted,
        /// outermost first.
        reorder_buffer_count: "word",
        reorder_buffers: "struct station *const *",
    }

    Station = "station" {
        number: "word",
        kind: "word",
        layout: "const struct layout *",
        /// The runtime sets `queue`, `is_capped` and `tables` when it starts.
        queue: "struct queue *",
        is_capped: "word",
        /// A table of state for each partition.
        tables: "struct table *",
        /// 1 if the station has tables, until the runtime has chosen their number.
        partitions: "word",
        stars: "word",
        splits: "word",
        /// The number of stars whose stages have lanes of their own here.
        lane_stars: "word",
        /// Whether its replicas are spread over lanes by a hash, so that each lane can have the cap
        /// of a replica.
        has_buckets: "word",
        /// The most calls under way in one replica and stage, or zero.
        replica_cap: "word",
        /// The first station of its exclusion group, which runs one job at a time. See
        /// `Plan::exclusion_groups` of snet-abi.
        exclusive: "struct station *",
        /// The nesting depth, from 1, of the deterministic combinator in which records are counted
        /// on arrival and on leaving. Zero means that they are not counted.
        seq_depth_in: "word",
        seq_depth_out: "word",
        /// The reorder buffer of a sequencer, if any record can leave its combinator.
        reorder_buffer: "struct station *",

        /// The ports of its port group by their numbers, and the largest stride among their targets.
        port_count: "word",
        port_plans: "const struct port_plan *",
        widest: "word",
        /// The ports that hold its work back when their target is full. `exits` covers its whole
        /// segment, and `own_exits` the station alone.
        exit_count: "word",
        exits: "const struct port_plan *const *",
        own_exit_count: "word",
        own_exits: "const struct port_plan *const *",

        /// See `SegmentPlan` of snet-abi.
        head: "struct station *",
        run_segment: "segment_function *",
        run_alone: "segment_function *",
        branch: "word",
        marks_origin: "word",
        /// Whether no other station of its segment follows it.
        is_last: "word",
        /// The size of a box's outbox entries, and the number of labels in each of its variants.
        step: "word",
        variants: "word",
        variant_lengths: "const word *",
        /// For each variant, a bit for each of its first 32 labels that is a double.
        variant_doubles: "const word *",
        /// The fields that a box does not take, or that triggers share with the record behind them.
        inherited_count: "word",
        inherited: "const struct member *",
        /// Triggers, the fields that a box takes, or all tags of a merging cell.
        member_count: "word",
        members: "const struct member *",

        /// Whether one thread can run the state loop or circuit that begins here.
        can_run_loop: "word",
        /// That loop's other stations that have lanes.
        loop_length: "word",
        loop_stations: "struct station *const *",
        /// For a circuit, the ports to those stations, and last the port to this one.
        loop_cursors: "const word *",
        run_circuit: "circuit_function *",
        /// For a state loop, the port by which records return.
        feedback: "word",

        /// The functions of a station with state.
        run_region: "region_function *",
        patterns: "word",
        match_slots: "match_function *",
        /// A merging cell has no join function.
        join: "join_function *",
        pass: "pass_function *",
        /// Only a cell of two patterns has these loops. See `PairPlan` of snet-abi.
        run_join_loop: "region_function *",
        run_state_loop: "region_function *",
        fold: "const struct fold *",
    }

    Net = "net" {
        station_count: "word",
        stations: "struct station *",
        common: "const struct layout *",
        parameter_count: "word",
        /// This reference keeps the linker from discarding the plan.
        plan: "const void *",
    }
}
