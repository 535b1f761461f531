//! The messages between the runtime and the host, and the marks that the runtime sets for profiles.

use crate::shared::{shared_enum, shared_structs};

shared_enum! {
    Message = "message" {
        /// Records for the entry, the output or an observer.
        Records = "MSG_RECORDS",
        /// The detail is the code of a [`snet_abi::Fault`].
        Fault = "MSG_FAULT",
        /// A box emitted the variant in the detail, which it does not have.
        Variant = "MSG_VARIANT",
        /// A starred synchrocell can neither store nor release the record.
        Stuck = "MSG_STUCK",
        /// The host's first message: a word for each station, with the most calls under way or
        /// zero. The detail is 1 if the run goes on after a fault.
        Limits = "MSG_LIMITS",
        /// From the host: there is no input yet.
        Pause = "MSG_PAUSE",
        /// There is no work, so the host may wait for input.
        Idle = "MSG_IDLE",
        /// A box called `C4SNetFail`. The detail is the length of its text, which ends the message.
        Failure = "MSG_FAILURE",
        /// From the host, before any input: the value of a parameter. The header's `station` is the
        /// parameter's index. The value is the detail, or the field that follows the header.
        Parameter = "MSG_PARAMETER",
        /// From the host, between parameters: call the box at this station, which makes a parameter.
        /// The next message is read once the call has ended.
        Make = "MSG_MAKE",
        /// From the host: the input has ended early, so folds keep their states.
        Abandon = "MSG_ABANDON",
    }
}

shared_enum! {
    /// The first number of an `mg_mark`.
    Mark = "mark" {
        /// A run begins. The second number is twice its station's number, plus one if it takes
        /// outputs of that box.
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
