//! The messages between the runtime and the host, and the marks that the runtime sets for profiles.

use crate::shared::{shared_enum, shared_structs};

shared_enum! {
    Message = "message" {
        /// Records for the entry, the output or an observer.
        Records = "SAY_RECORDS",
        /// The detail is the code of a [`snet_abi::Fault`].
        Fault = "SAY_FAULT",
        /// A box emitted the variant in the detail, which it does not have.
        Variant = "SAY_VARIANT",
        /// A starred synchrocell can neither store nor release the record.
        Stuck = "SAY_STUCK",
        /// The host's first message: a word for each station, with the most calls under way or
        /// zero. The detail is 1 if the run goes on after a fault.
        Limits = "SAY_LIMITS",
        /// From the host: there is no input yet.
        Pause = "SAY_PAUSE",
        /// There is no work, so the host may wait for input.
        Idle = "SAY_IDLE",
        /// A box called `C4SNetFail`. The detail is the length of its text, which ends the message.
        Failure = "SAY_FAILURE",
        /// From the host, before any input: the parameter whose position is in the place of the
        /// station has the value in the detail. If a block follows, that is its field.
        Parameter = "SAY_PARAMETER",
        /// From the host, among those: call the maker at this station. The next message is read
        /// once it has ended.
        Make = "SAY_MAKE",
        /// From the host: the input has ended early, so folds keep their states.
        Abandon = "SAY_ABANDON",
    }
}

shared_enum! {
    /// The first number of an `mg_mark`.
    Mark = "mark" {
        /// A run begins. The second number is twice its station, plus one if it takes outputs of
        /// that box.
        Run = "MARK_RUN",
        /// The thread's innermost run ends. The second number is the count of records that it took.
        End = "MARK_END",
        /// The run begins (1) or ceases (0) to wait for its consumers.
        HeldBack = "MARK_HELD_BACK",
        /// A call at this station has returned, and the runtime takes its outputs. Every other call
        /// has exactly one.
        Return = "MARK_RETURN",
        /// The runtime has taken outputs: the station in the high half, and their number.
        Outputs = "MARK_OUTPUTS",
    }
}

shared_structs! {
    /// The start of a message.
    Header = "header" {
        kind: "word",
        station: "word",
        detail: "word",
        layout: "word",
        count: "word",
    }
}
