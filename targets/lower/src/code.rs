//! Functions under construction, and their calls to the runtime.

use std::collections::BTreeMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AbiParam, Block, FuncRef, Function, Inst, InstBuilder, MemFlagsData};
use cranelift_codegen::ir::{Signature, StackSlotData, StackSlotKind, TrapCode, Type};
use cranelift_codegen::ir::{UserFuncName, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{FuncId, Linkage, Module};
use snet_abi::Service;

use crate::Result;
use crate::program::Program;

/// The functions of one network.
pub(crate) struct Unit<'a> {
    pub program: &'a Program<'a>,
    module: &'a mut dyn Module,
    services: BTreeMap<Service, FuncId>,
    functions: Vec<(FuncId, Function)>,
    context: FunctionBuilderContext,
}

impl<'a> Unit<'a> {
    pub fn new(program: &'a Program<'a>, module: &'a mut dyn Module) -> Result<Self> {
        let (services, context) = (BTreeMap::new(), FunctionBuilderContext::new());
        let mut unit = Unit { program, module, services, functions: Vec::new(), context };
        let is_called = |service: &Service| match service {
            Service::RetainRest | Service::Outputs | Service::WrongVariant => {
                !program.is_threaded()
            }
            Service::Attend | Service::BeginCall | Service::EndCall => program.is_threaded(),
            _ => true,
        };
        for service in Service::ALL.into_iter().filter(is_called) {
            let (params, results) =
                (vec![I64; service.arity()], vec![I64; service.has_result().into()]);
            let id = unit.import_returning(service.symbol(), (&params, &results))?;
            unit.services.insert(service, id);
        }
        if program.is_threaded() {
            unit.preserve_registers(Service::PortFull)?;
        }
        Ok(unit)
    }

    /// Wraps a service in a function that saves all registers, so that its callers need not spill
    /// any.
    fn preserve_registers(&mut self, service: Service) -> Result<()> {
        let mut signature = self.signature(&vec![I64; service.arity()], &[]);
        signature.call_conv = CallConv::PreserveAll;
        let index = self.define(service.symbol(), signature, |code, args| {
            code.service(service, &[&[code.frame], args].concat());
            code.b.ins().return_(&[]);
        })?;
        self.services.insert(service, self.functions[index as usize].0);
        Ok(())
    }

    pub fn into_functions(self) -> Vec<(FuncId, Function)> {
        self.functions
    }

    /// The index that the next function will get.
    pub fn next_index(&self) -> u32 {
        self.functions.len() as u32
    }

    /// RISC-V passes a C `int` sign-extended.
    fn signature(&self, params: &[Type], returns: &[Type]) -> Signature {
        let param =
            |&ty: &Type| if ty == I32 { AbiParam::new(ty).sext() } else { AbiParam::new(ty) };
        let mut signature = self.module.make_signature();
        signature.params.extend(params.iter().map(param));
        signature.returns.extend(returns.iter().map(param));
        signature
    }

    pub fn import(&mut self, symbol: &str, params: &[Type]) -> Result<FuncId> {
        self.import_returning(symbol, (params, &[]))
    }

    pub fn import_returning(
        &mut self,
        symbol: &str,
        (params, returns): (&[Type], &[Type]),
    ) -> Result<FuncId> {
        let signature = self.signature(params, returns);
        Ok(self.module.declare_function(symbol, Linkage::Import, &signature)?)
    }

    /// A name by which debuggers and profilers lead back to the source.
    pub fn name_at(&self, role: &str, site: Option<snet_net::Site>) -> String {
        let line = site.map(|site| format!(".line{}", self.program.flow.module.sites[site].line));
        format!("{role}{}", line.unwrap_or_default())
    }

    /// Builds a function that takes the frame and then `params`, and returns its index. The name is
    /// for debuggers and profilers.
    pub fn function(
        &mut self,
        name: &str,
        (params, returns): (&[Type], &[Type]),
        body: impl FnOnce(&mut Code<'a, '_>, &[Value]),
    ) -> Result<u32> {
        self.define(name, self.signature(&[&[I64], params].concat(), returns), body)
    }

    /// Defines a function from machine code that Cranelift did not compile. It takes `arity` 64-bit
    /// arguments, and has no index in the plan.
    pub fn machine_code(&mut self, name: &str, arity: usize, bytes: &[u8]) -> Result<FuncId> {
        const CACHE_LINE: u64 = 64;
        let symbol = format!("{}.{name}.k{}", self.program.flow.module.name, self.next_index());
        let signature = self.signature(&vec![I64; arity], &[]);
        let id = self.module.declare_function(&symbol, Linkage::Local, &signature)?;
        self.module.define_function_bytes(id, CACHE_LINE, bytes, &[])?;
        Ok(id)
    }

    fn define(
        &mut self,
        name: &str,
        signature: Signature,
        body: impl FnOnce(&mut Code<'a, '_>, &[Value]),
    ) -> Result<u32> {
        let index = self.next_index();
        // gdb would drop a final part that is all digits.
        let symbol = format!("{}.{name}.f{index}", self.program.flow.module.name);
        let id = self.module.declare_function(&symbol, Linkage::Local, &signature)?;
        let mut function = Function::with_name_signature(UserFuncName::testcase(symbol), signature);

        let config = self.module.target_config();
        let mut b = FunctionBuilder::new(&mut function, &mut self.context);
        let entry = b.create_block();
        b.append_block_params_for_function_params(entry);
        b.switch_to_block(entry);
        b.seal_block(entry);
        let args = b.block_params(entry).to_vec();
        let mut code = Code {
            b,
            program: self.program,
            frame: args[0],
            module: self.module,
            services: &self.services,
            callees: BTreeMap::new(),
        };
        body(&mut code, &args[1..]);
        code.b.seal_all_blocks();
        code.b.finalize(config);
        self.functions.push((id, function));
        Ok(index)
    }
}

/// A truth value that may be known at compile time.
#[derive(Clone, Copy)]
pub(crate) enum Truth {
    Known(bool),
    /// True if it is not zero.
    Dynamic(Value),
}

/// The builder of one function.
pub(crate) struct Code<'a, 'f> {
    pub b: FunctionBuilder<'f>,
    pub program: &'a Program<'a>,
    pub frame: Value,
    module: &'f mut dyn Module,
    services: &'f BTreeMap<Service, FuncId>,
    callees: BTreeMap<FuncId, FuncRef>,
}

impl Code<'_, '_> {
    pub fn word(&mut self, value: u64) -> Value {
        self.b.ins().iconst(I64, value as i64)
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.b.ins().iconst(I32, i64::from(value as u32))
    }

    pub fn load(&mut self, ty: Type, base: Value, offset: usize) -> Value {
        self.b.ins().load(ty, MemFlagsData::new().with_notrap(), base, offset as i32)
    }

    /// Loads 32 bits as a signed word. On RV64 that saves extending them for each comparison and
    /// call.
    pub fn load_extended(&mut self, base: Value, offset: usize) -> Value {
        self.b.ins().sload32(MemFlagsData::new().with_notrap(), base, offset as i32)
    }

    pub fn store(&mut self, value: Value, base: Value, offset: usize) {
        self.b.ins().store(MemFlagsData::new().with_notrap(), value, base, offset as i32);
    }

    /// The address of a new stack slot.
    pub fn scratch(&mut self, bytes: u32) -> Value {
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes, 4);
        let slot = self.b.create_sized_stack_slot(slot);
        self.b.ins().stack_addr(I64, slot, 0)
    }

    pub fn call(&mut self, callee: FuncId, args: &[Value]) -> Inst {
        let declare = || self.module.declare_func_in_func(callee, self.b.func);
        let callee = *self.callees.entry(callee).or_insert_with(declare);
        // The linker adds a stub for a function in a shared library.
        self.b.func.dfg.ext_funcs[callee].colocated = true;
        self.b.ins().call(callee, args)
    }

    /// Calls the function at an address, which has the signature of `like`.
    pub fn call_indirect(&mut self, like: FuncId, address: Value, args: &[Value]) {
        let signature = self.module.declarations().get_function_decl(like).signature.clone();
        let signature = self.b.import_signature(signature);
        self.b.ins().call_indirect(signature, address, args);
    }

    pub fn address_of(&mut self, function: FuncId) -> Value {
        let function = self.module.declare_func_in_func(function, self.b.func);
        self.b.ins().func_addr(I64, function)
    }

    pub fn service(&mut self, service: Service, args: &[Value]) {
        self.call(self.services[&service], args);
    }

    /// Calls a service that returns a 64-bit value.
    pub fn service_value(&mut self, service: Service, args: &[Value]) -> Value {
        let call = self.call(self.services[&service], args);
        self.b.inst_results(call)[0]
    }

    pub fn blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.b.create_block())
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.b.create_block();
        self.b.set_cold_block(block);
        block
    }

    pub fn jump(&mut self, block: Block) {
        self.b.ins().jump(block, &[]);
    }

    /// Switches to a block and seals it. All jumps to the block must already exist.
    pub fn enter(&mut self, block: Block) {
        self.b.switch_to_block(block);
        self.b.seal_block(block);
    }

    /// Ends a path that no record takes.
    pub fn unreachable(&mut self) {
        self.b.ins().trap(TrapCode::unwrap_user(1));
    }

    pub fn branch(&mut self, condition: Truth, yes: Block, no: Block) {
        match condition {
            Truth::Known(holds) => self.jump(if holds { yes } else { no }),
            Truth::Dynamic(value) => _ = self.b.ins().brif(value, yes, &[], no, &[]),
        }
    }

    /// Branches to `otherwise` unless the condition holds, and continues in a new block if it does.
    pub fn require(&mut self, condition: Truth, otherwise: Block) {
        if !matches!(condition, Truth::Known(true)) {
            let next = self.b.create_block();
            match condition {
                // Cranelift puts a branch's second target behind it, and a taken branch costs the
                // MicroGrid a thread switch.
                Truth::Dynamic(holds) if !self.program.is_threaded() => {
                    let fails = self.b.ins().icmp_imm_u(IntCC::Equal, holds, 0);
                    self.branch(Truth::Dynamic(fails), otherwise, next);
                }
                _ => self.branch(condition, next, otherwise),
            }
            self.enter(next);
        }
    }

    /// Runs `body` if the condition holds.
    pub fn when(&mut self, condition: Truth, body: impl FnOnce(&mut Self)) {
        match condition {
            Truth::Known(false) => {}
            Truth::Known(true) => body(self),
            Truth::Dynamic(value) => {
                let block = self.b.create_block();
                self.branch_around(value, block, body);
            }
        }
    }

    /// Like `when`, with the body off the hot path.
    pub fn rarely(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let block = self.cold_block();
        self.branch_around(condition, block, body);
    }

    fn branch_around(&mut self, condition: Value, block: Block, body: impl FnOnce(&mut Self)) {
        let next = self.b.create_block();
        self.branch(Truth::Dynamic(condition), block, next);
        self.enter(block);
        body(self);
        self.jump(next);
        self.enter(next);
    }
}
