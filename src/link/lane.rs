//! The engine's names for a VC of a link.

use crate::units::LinkId;

/// One VC of one link: the link's id times the number of VCs, plus the VC.
pub(crate) type LaneId = u32;

/// A lane with its link, which would take a division to find.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct LaneRef {
    pub lane: LaneId,
    pub link: LinkId,
}

impl LaneRef {
    /// Its VC, where each link has `vcs`.
    #[inline(always)]
    pub fn vc(self, vcs: u32) -> u32 {
        self.lane - self.link * vcs
    }
}
