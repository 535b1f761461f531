#include "sacinterface.h"
#define SACTYPE_SNet_SNet 20

/*
 * C declaration of function m::make.
 *  ( SNet::SNet, int) -> ( SNet::SNet)
 */
extern void m__make2(SACarg **ret1, SACarg *arg1, SACarg *arg2);

/*
 * C declaration of function m::bump.
 *  ( SNet::SNet, int[.,10], int) -> ( SNet::SNet)
 *  ( SNet::SNet, bool[*], int) -> ( SNet::SNet)
 */
extern void m__bump3(SACarg **ret1, SACarg *arg1, SACarg *arg2, SACarg *arg3);

/*
 * C declaration of function m::twins.
 *  ( SNet::SNet, bool[*]) -> ( SNet::SNet)
 *  ( SNet::SNet, ubyte[*]) -> ( SNet::SNet)
 */
extern void m__twins2(SACarg **ret1, SACarg *arg1, SACarg *arg2);
