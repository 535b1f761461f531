//! A compiled network, as the runtime reads it from an object file.

use std::ffi::c_void;
use std::mem::transmute_copy;
use std::sync::Arc;
use std::{ptr, slice};

use snet_abi::fold::{FoldFn, FoldPlan, MergeFn};
use snet_abi::strip::InlinedPlan;
use snet_abi::{AddressFn, JoinFn, JoinLoopFn, MatchFn, NeighboursFn, PassFn, RunFn};
use snet_abi::{
    CellPlan, Hosted, Kind, Net, PairPlan, Plan, StationPlan, VERSION, VERSION_WITH_BOX_CHECKS,
};
use snet_record::Layout;

use crate::emitters::Emitters;
use crate::ownership::Checker;
use crate::{DynamicBoxes, Function, InlinedCode, ParameterWords};

/// A network's plan, with the function pointers and record layouts that it names by index.
pub struct Network {
    plan: Plan,
    layouts: Vec<Arc<Layout>>,
    code: Vec<StationCode>,
    pub(crate) checker: Option<Checker>,
    pub(crate) parameters: ParameterWords,
    pub(crate) hosted: Option<Hosted>,
    dynamic_boxes: DynamicBoxes,
}

/// A station's functions.
pub struct StationCode {
    /// `None` for the output and for a fold.
    pub run: Option<RunFn>,
    /// For whole tiles, if the station has such a function and this processor can run it.
    pub run_tiles: Option<RunFn>,
    pub cell: Option<CellFunctions>,
    pub pair: Option<PairFunctions>,
    pub fold: Option<FoldFunctions>,
    pub inlined: Option<InlinedCode>,
    pub(crate) emitters: Emitters,
}

#[derive(Clone, Copy)]
pub struct CellFunctions {
    pub(crate) matcher: MatchFn,
    pub(crate) join: JoinFn,
    /// How many parts `join` reads.
    pub(crate) patterns: usize,
    pub(crate) pass: Option<PassFn>,
}

#[derive(Clone, Copy)]
pub struct PairFunctions {
    pub join_loop: JoinLoopFn,
    pub fused_loop: Option<JoinLoopFn>,
    pub neighbours: NeighboursFn,
}

#[derive(Clone, Copy)]
pub struct FoldFunctions {
    pub run: FoldFn,
    /// Present if the fold has a stack.
    pub finish: Option<FoldFn>,
    pub partial: Option<(FoldFn, MergeFn)>,
}

impl Network {
    /// # Safety
    ///
    /// `net` must have been emitted by `snetc`, and stay loaded for as long as the result is used.
    pub unsafe fn load(net: &Net) -> Result<Network, String> {
        let checks_boxes = net.version == VERSION_WITH_BOX_CHECKS;
        if net.version != VERSION && !checks_boxes {
            let advice = "compile it again with the `snetc` that this runtime came from";
            return Err(format!("the network was compiled for another runtime; {advice}"));
        }
        // SAFETY: the compiler emitted this many bytes there.
        let bytes = unsafe { slice::from_raw_parts(net.plan, net.plan_len) };
        let plan = Plan::decode(bytes).ok_or("the network's object file is damaged")?;
        let layouts =
            plan.layouts.iter().map(|it| Arc::new(Layout::new(it, &plan.labels))).collect();
        // SAFETY: the plan and the table come from one object.
        let mut code: Vec<_> =
            plan.stations.iter().map(|it| unsafe { code(&plan, it, net.functions) }).collect();
        let checker = checks_boxes.then(|| Checker::install(&plan, &mut code));
        let parameters = ParameterWords::new(plan.parameters.len());
        // SAFETY: the plan gives this type for the index.
        let address =
            |index| Function(unsafe { at::<AddressFn>(net.functions, index)(ptr::null_mut()) });
        let dynamic_boxes = DynamicBoxes::new(&plan.dynamic_boxes, address);
        Ok(Network { plan, layouts, code, checker, parameters, hosted: None, dynamic_boxes })
    }

    #[inline]
    pub fn dynamic_boxes(&self) -> &DynamicBoxes {
        &self.dynamic_boxes
    }

    pub fn hosted(&self) -> Option<Hosted> {
        self.hosted
    }

    /// Sets the host that implements the hosted boxes. It must be called before the network runs.
    pub fn set_hosted(&mut self, hosted: Option<Hosted>) {
        self.hosted = hosted;
    }

    pub fn parameters(&self) -> &ParameterWords {
        &self.parameters
    }

    /// # Safety
    ///
    /// The words must have come from a network of the same plan.
    pub unsafe fn set_parameters(&mut self, parameters: ParameterWords) {
        self.parameters = parameters;
    }

    #[inline]
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The layout of the records that wait at a station.
    #[inline]
    pub fn layout(&self, station: u32) -> &Arc<Layout> {
        &self.layouts[self.plan.stations[station as usize].layout as usize]
    }

    #[inline]
    pub fn code(&self, station: u32) -> &StationCode {
        &self.code[station as usize]
    }

    pub(crate) fn has_inlined_boxes(&self) -> bool {
        self.code.iter().any(|code| code.inlined.is_some())
    }

    /// The widest layout, which has room for every label.
    pub(crate) fn common(&self) -> &Layout {
        &self.layouts[self.plan.common as usize]
    }
}

/// # Safety
///
/// `F` must be the function pointer type that the plan gives for the index.
unsafe fn at<F>(table: *const *const c_void, index: u32) -> F {
    // SAFETY: the caller's promise.
    unsafe { transmute_copy(&*table.add(index as usize)) }
}

/// # Safety
///
/// `table` must be the one whose functions the station's plan names.
unsafe fn code(plan: &Plan, station: &StationPlan, table: *const *const c_void) -> StationCode {
    // SAFETY: each function is read as the type that the plan's documentation gives it.
    unsafe {
        let cell = |cell: &CellPlan, pass: Option<u32>| CellFunctions {
            matcher: at(table, cell.matcher),
            join: at(table, cell.join),
            patterns: cell.patterns.len(),
            pass: pass.map(|index| at(table, index)),
        };
        let pair = |pair: &PairPlan| PairFunctions {
            join_loop: at(table, pair.join_loop),
            fused_loop: pair.state_loop.as_ref().and_then(|it| Some(at(table, it.fused_loop?))),
            neighbours: at(table, pair.neighbours),
        };
        let fold = |fold: &FoldPlan| FoldFunctions {
            run: at(table, fold.run),
            finish: fold.stack.as_ref().map(|it| at(table, it.finish)),
            partial: fold
                .partial
                .as_ref()
                .map(|it| (at(table, it.accumulate), at(table, it.merge))),
        };
        let (cell, emitters) = match &station.kind {
            Kind::Cell(plan) | Kind::Zip(plan, _) => (Some(cell(plan, None)), None),
            Kind::StarCell(plan, star) => (Some(cell(plan, Some(star.pass))), None),
            Kind::Box(call) => (None, Some(Emitters::new(plan, call, |index| at(table, index)))),
            _ => (None, None),
        };
        let with_avx2 = |index: Option<u32>| index.filter(|_| is_x86_feature_detected!("avx2"));
        let inlined = |plan: &InlinedPlan| InlinedCode {
            plan: plan.clone(),
            usual: at(table, plan.usual),
            tight: with_avx2(plan.tight.as_ref().ok().copied()).map(|index| at(table, index)),
            exit: at(table, plan.exit),
            filter: (plan.link.and_then(|link| link.filter))
                .map(|[scalar, wide]| at(table, with_avx2(Some(wide)).unwrap_or(scalar))),
        };
        StationCode {
            run: station.run.map(|index| at(table, index)),
            run_tiles: with_avx2(station.run_tiles).map(|index| at(table, index)),
            cell,
            pair: station.kind.pair().map(pair),
            fold: station.kind.fold().map(fold),
            inlined: match &station.kind {
                Kind::Box(call) => call.inlined.as_ref().ok().map(inlined),
                _ => None,
            },
            emitters: emitters.unwrap_or_default(),
        }
    }
}
