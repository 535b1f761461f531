//! What an object file shows to the outside: its `snet_net_t`, and a `main` that runs it.

use std::mem::offset_of;

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, UserFuncName};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module};
use snet_abi::{Net, Plan};

use crate::Fallible;

/// Data that is aligned to 8 bytes.
fn words(bytes: Vec<u8>) -> DataDescription {
    let mut data = DataDescription::new();
    data.define(bytes.into());
    data.set_align(8);
    data
}

fn define_anonymous(module: &mut impl Module, data: &DataDescription) -> Fallible<DataId> {
    let id = module.declare_anonymous_data(false, false)?;
    module.define_data(id, data)?;
    Ok(id)
}

/// Defines `snet_net_NAME`, which points at the encoded plan and at the table of functions.
pub(crate) fn define_net(
    module: &mut impl Module,
    version: u64,
    plan: &Plan,
    functions: &[FuncId],
) -> Fallible<DataId> {
    let mut table = words(vec![0; 8 * functions.len()]);
    for (offset, &function) in (0..).step_by(8).zip(functions) {
        let function = module.declare_func_in_data(function, &mut table);
        table.write_function_addr(offset, function);
    }
    let encoded = plan.encode();

    let mut bytes = vec![0; size_of::<Net>()];
    for (at, word) in
        [(offset_of!(Net, version), version), (offset_of!(Net, plan_len), encoded.len() as u64)]
    {
        bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
    }
    let mut net = words(bytes);
    for (at, data) in [(offset_of!(Net, plan), words(encoded)), (offset_of!(Net, functions), table)]
    {
        let data = define_anonymous(module, &data)?;
        let data = module.declare_data_in_data(data, &mut net);
        net.write_data_addr(at as u32, data, 0);
    }
    let id =
        module.declare_data(&format!("snet_net_{}", plan.name), Linkage::Export, false, false)?;
    module.define_data(id, &net)?;
    Ok(id)
}

/// `int main(int argc, char **argv) { return snet_main(argc, argv, &net); }`
pub(crate) fn main(module: &mut impl Module, net: DataId) -> Fallible<(FuncId, Function)> {
    let mut signature = module.make_signature();
    signature.params.extend([I32, I64].map(AbiParam::new));
    signature.returns.push(AbiParam::new(I32));
    let id = module.declare_function("main", Linkage::Export, &signature)?;
    let mut function =
        Function::with_name_signature(UserFuncName::testcase("main"), signature.clone());
    signature.params.push(AbiParam::new(I64));
    let start = module.declare_function("snet_main", Linkage::Import, &signature)?;
    let start = module.declare_func_in_func(start, &mut function);
    let net = module.declare_data_in_func(net, &mut function);

    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(&mut function, &mut context);
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    b.seal_block(entry);
    let mut args = b.block_params(entry).to_vec();
    args.push(b.ins().symbol_value(I64, net));
    let call = b.ins().call(start, &args);
    let status = b.inst_results(call)[0];
    b.ins().return_(&[status]);
    b.finalize(module.target_config());
    Ok((id, function))
}
