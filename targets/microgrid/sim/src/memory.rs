//! The contents of memory. The caches hold only tags; all data is here.
//!
//! The upper half of an address names a region: 0 is the program's image, 1 the heap, and each
//! further one belongs to a thread slot. That has the slot's thread-local storage at its top and
//! its stack below, which takes host memory only as far as it is used.

use crate::program::Program;
use crate::{Access, Config, Fault};
use std::ops::Range;

pub const REGION_BITS: u32 = 32;
const HEAP: usize = 1;
const FIRST_STACK: usize = 2;
const PAGE: u64 = 4096;
const LEAST_STACK: u64 = 256;

#[derive(Default)]
struct Region {
    start: u64,
    bytes: Vec<u8>,
}

impl Region {
    #[inline]
    fn span(&self, address: u64, len: usize) -> Range<usize> {
        let offset = address.wrapping_sub(self.start) as usize;
        offset..offset.wrapping_add(len)
    }

    /// Like [`span`](Self::span), for a few bytes at an address in this region, where nothing can
    /// overflow.
    #[inline(always)]
    fn near_span(&self, address: u64, len: usize) -> Range<usize> {
        let offset = (address as u32).wrapping_sub(self.start as u32) as usize;
        offset..offset + len
    }
}

pub struct Memory {
    regions: Vec<Region>,
    writable_from: u64,
    heap_limit: u64,
    stack_limit: u64,
    tls_size: u64,
}

fn region_of(address: u64) -> usize {
    (address >> REGION_BITS) as usize
}

fn base_of(region: usize) -> u64 {
    (region as u64) << REGION_BITS
}

impl Memory {
    pub fn new(program: &Program, config: &Config) -> Self {
        let segments = &program.segments;
        let (start, end) = (segments[0].start, segments[segments.len() - 1].end());
        let mut image = Region { start, bytes: vec![0; (end - start) as usize] };
        for segment in segments {
            let span = image.span(segment.start, segment.data.len());
            image.bytes[span].copy_from_slice(&segment.data);
        }
        Memory {
            regions: vec![image, Region { start: base_of(HEAP), bytes: Vec::new() }],
            writable_from: segments.iter().find(|s| s.is_writable()).map_or(end, |s| s.start),
            heap_limit: config.heap_mib << 20,
            stack_limit: config.stack_kib << 10,
            tls_size: program.tls.size.next_multiple_of(PAGE),
        }
    }

    /// Maps the region of a new thread slot, and returns where its stack and its TLS meet.
    pub fn add_slot(&mut self, program: &Program) -> u64 {
        let start = self.stack_top(self.regions.len());
        let mut bytes = program.tls.data.clone();
        bytes.resize(program.tls.size as usize, 0);
        self.regions.push(Region { start, bytes });
        start
    }

    fn stack_top(&self, region: usize) -> u64 {
        base_of(region + 1) - PAGE - self.tls_size
    }

    /// Linux's `brk`: grows the heap to `end` if it can, and returns where the heap ends.
    pub fn grow_heap(&mut self, end: u64) -> u64 {
        let heap = &mut self.regions[HEAP];
        let size = end.wrapping_sub(heap.start);
        if size <= self.heap_limit
            && let Some(more) = (size as usize).checked_sub(heap.bytes.len())
            && heap.bytes.try_reserve(more).is_ok()
        {
            heap.bytes.resize(size as usize, 0);
        }
        heap.start + heap.bytes.len() as u64
    }

    /// The fast path of a load. `None` if it faults or grows a stack, which [`bytes`](Self::bytes)
    /// handles.
    #[inline(always)]
    pub fn readable<const N: usize>(&self, address: u64) -> Option<&[u8; N]> {
        let region = self.regions.get(region_of(address))?;
        region.bytes.get(region.near_span(address, N))?.as_array()
    }

    /// The fast path of a store, like [`readable`](Self::readable).
    #[inline(always)]
    pub fn writable<const N: usize>(&mut self, address: u64) -> Option<&mut [u8; N]> {
        let region = self.regions.get_mut(region_of(address))?;
        let span = region.near_span(address, N);
        region.bytes.get_mut(span).filter(|_| address >= self.writable_from)?.as_mut_array()
    }

    pub fn store(&mut self, address: u64, value: &[u8]) -> Result<(), Fault> {
        self.bytes(address, value.len(), Access::Store)?.copy_from_slice(value);
        Ok(())
    }

    pub fn bytes(&mut self, address: u64, len: usize, access: Access) -> Result<&mut [u8], Fault> {
        if len == 0 {
            return Ok(&mut []);
        }
        if !self.is_resident(address, len) {
            self.grow_stack(address, len, access)?;
        }
        if access == Access::Store && address < self.writable_from {
            return Err(Fault::ReadOnly { address });
        }
        let region = &mut self.regions[region_of(address)];
        let span = region.span(address, len);
        Ok(&mut region.bytes[span])
    }

    #[inline]
    fn is_resident(&self, address: u64, len: usize) -> bool {
        let region = self.regions.get(region_of(address));
        region.is_some_and(|region| region.bytes.get(region.span(address, len)).is_some())
    }

    #[cold]
    fn grow_stack(&mut self, address: u64, len: usize, access: Access) -> Result<(), Fault> {
        let (index, unmapped) = (region_of(address), Fault::Unmapped { access, address });
        if !(FIRST_STACK..self.regions.len()).contains(&index) {
            return Err(unmapped);
        }
        let top = self.stack_top(index);
        let region = &mut self.regions[index];
        if address < region.start {
            if top - address > self.stack_limit {
                return Err(Fault::StackOverflow { limit_kib: self.stack_limit >> 10 });
            }
            let start =
                top - (top - address).next_power_of_two().max(LEAST_STACK).min(self.stack_limit);
            region.bytes.splice(..0, std::iter::repeat_n(0, (region.start - start) as usize));
            region.start = start;
        }
        if self.is_resident(address, len) { Ok(()) } else { Err(unmapped) }
    }

    /// The resident bytes from an address on.
    pub fn onward(&self, address: u64) -> &[u8] {
        let region = self.regions.get(region_of(address));
        region.and_then(|region| region.bytes.get(region.span(address, 0).start..)).unwrap_or(&[])
    }

    /// The bytes of a C string.
    pub fn string(&mut self, address: u64) -> Result<Vec<u8>, Fault> {
        let mut text = Vec::new();
        loop {
            match self.bytes(address.wrapping_add(text.len() as u64), 1, Access::Load)?[0] {
                0 => return Ok(text),
                byte => text.push(byte),
            }
        }
    }
}
