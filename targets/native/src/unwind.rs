//! The `.eh_frame` section, through which debuggers and profilers walk generated code.
//!
//! Its addresses are relative, so that the section stays read-only in a position-independent
//! program.

use cranelift_codegen::Context;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;
use cranelift_module::FuncId;
use cranelift_object::ObjectProduct;
use cranelift_object::object::write::{Relocation, StandardSection};
use cranelift_object::object::{RelocationEncoding, RelocationFlags, RelocationKind};
use gimli::write::{
    Address, CieId, EhFrame, EndianVec, FrameTable, RelocateWriter, RelocationTarget,
};
use gimli::{DW_EH_PE_pcrel, DW_EH_PE_sdata4, DwEhPe, LittleEndian};

use crate::Fallible;

pub(crate) struct Frames {
    table: FrameTable,
    common: CieId,
}

impl Frames {
    pub fn new(isa: &dyn TargetIsa) -> Frames {
        let mut common = isa.create_systemv_cie().expect("x86-64 has System V unwind tables");
        common.fde_address_encoding = DwEhPe(DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);
        let mut table = FrameTable::default();
        let common = table.add_cie(common);
        Frames { table, common }
    }

    /// Describes the function that was just compiled in this context.
    pub fn add(&mut self, id: FuncId, context: &Context, isa: &dyn TargetIsa) -> Fallible<()> {
        let code = context.compiled_code().expect("the function has been defined");
        if let Some(UnwindInfo::SystemV(info)) = code.create_unwind_info(isa)? {
            let address = Address::Symbol { symbol: id.as_u32() as usize, addend: 0 };
            self.table.add_fde(self.common, info.to_fde(address));
        }
        Ok(())
    }

    pub fn write(self, product: &mut ObjectProduct) -> Fallible<()> {
        let mut frame =
            EhFrame(Section { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
        self.table.write_eh_frame(&mut frame)?;
        let section = product.object.section_id(StandardSection::EhFrame);
        let start = product.object.append_section_data(section, frame.0.bytes.slice(), 8);
        for relocation in frame.0.relocations {
            let RelocationTarget::Symbol(function) = relocation.target else {
                unreachable!("the table refers to functions alone");
            };
            let relocation = Relocation {
                offset: start + relocation.offset as u64,
                symbol: product.function_symbol(FuncId::from_u32(function as u32)),
                addend: relocation.addend,
                flags: RelocationFlags::Generic {
                    kind: RelocationKind::Relative,
                    encoding: RelocationEncoding::Generic,
                    size: 32,
                },
            };
            product.object.add_relocation(section, relocation)?;
        }
        Ok(())
    }
}

struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}
