//! Where a record keeps its labels, split values and sequence numbers.

use snet_abi::{LabelKind, LabelPlan, LabelType};

/// A label's place in a layout.
pub struct Member {
    pub label: u32,
    pub name: Box<str>,
    pub kind: LabelKind,
    pub ty: LabelType,
    /// See [`LabelPlan::is_internal`].
    pub is_internal: bool,
    pub(crate) slot: Slot,
}

#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// In bytes.
    pub offset: u32,
    /// The word and the bit that say whether the label is present. `None` if it always is.
    pub mask: Option<(usize, u64)>,
}

impl Slot {
    #[inline]
    pub fn is_present(self, words: &[u64]) -> bool {
        self.mask.is_none_or(|(word, bit)| words[word] & bit != 0)
    }
}

pub struct Layout {
    pub(crate) width: usize,
    /// Sorted by label.
    pub(crate) members: Vec<Member>,
    /// The slots of the members that are fields.
    pub(crate) fields: Vec<Slot>,
    /// The byte offsets of the split values, outermost first.
    pub(crate) keys: Vec<u32>,
    /// The words that hold sequence numbers, outermost first.
    pub(crate) seq_nos: Vec<usize>,
    pub(crate) origin: Option<u32>,
}

impl Layout {
    /// # Panics
    ///
    /// If two parts of the layout overlap, which would let an integer be read as a pointer.
    pub fn new(plan: &snet_abi::Layout, labels: &[LabelPlan]) -> Layout {
        let member = |member: &snet_abi::Member| Member {
            label: member.label,
            name: labels[member.label as usize].name.as_str().into(),
            kind: labels[member.label as usize].kind,
            ty: labels[member.label as usize].ty,
            is_internal: labels[member.label as usize].is_internal,
            slot: Slot {
                offset: member.offset,
                mask: member.mask.map(|offset| (offset as usize / 8, 1 << (member.label % 64))),
            },
        };
        let mut members: Vec<_> = plan.members.iter().map(member).collect();
        members.sort_by_key(|member| member.label);
        let fields = members.iter().filter(|member| member.kind == LabelKind::Field);
        let layout = Layout {
            width: plan.stride as usize / 8,
            fields: fields.map(|member| member.slot).collect(),
            members,
            keys: plan.keys.clone(),
            seq_nos: plan.seq_nos.iter().map(|&offset| offset as usize / 8).collect(),
            origin: plan.origin,
        };
        assert!(layout.is_disjoint(), "the parts of a record overlap");
        layout
    }

    fn is_disjoint(&self) -> bool {
        let mut masks: Vec<_> =
            self.members.iter().filter_map(|it| Some(it.slot.mask?.0)).collect();
        masks.sort_unstable();
        masks.dedup();
        let (wide, narrow): (Vec<_>, Vec<_>) =
            self.members.iter().partition(|it| it.ty.bytes() == 8);
        let wide = wide.iter().map(|member| member.slot.offset as usize / 8);
        let words = [0].into_iter().chain(masks).chain(wide).chain(self.seq_nos.iter().copied());
        let halves = narrow.iter().map(|tag| tag.slot.offset).chain(self.keys.iter().copied());
        let halves = halves.chain(self.origin).map(|offset| offset as usize / 4);
        let mut is_used = vec![false; 2 * self.width];
        let mut all = words.flat_map(|word| [2 * word, 2 * word + 1]).chain(halves);
        all.all(|half| !std::mem::replace(&mut is_used[half], true))
    }

    /// The size of a record, in words.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The index of a label among the [members](Layout::members).
    pub fn position(&self, label: u32) -> Option<usize> {
        self.members.binary_search_by_key(&label, |member| member.label).ok()
    }

    #[inline]
    pub fn has_fields(&self) -> bool {
        !self.fields.is_empty()
    }

    /// The indices of the words that hold sequence numbers, outermost first.
    #[inline]
    pub fn seq_no_words(&self) -> &[usize] {
        &self.seq_nos
    }

    /// The byte offsets of the split values, outermost first.
    #[inline]
    pub fn key_offsets(&self) -> &[u32] {
        &self.keys
    }
}
