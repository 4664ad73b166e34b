//! Processes that train one model together.

/// Processes that each hold the whole model and the whole data, and take a share of every batch.
///
/// Every member makes the same calls in the same order, and a call may wait for all the others. So a member
/// that fails or is lost must end the whole group, which is the implementation's duty.
pub trait Group {
    /// This member's number, from 0.
    fn rank(&self) -> usize;

    /// The number of members.
    fn size(&self) -> usize;

    /// Replaces `values` by the sum of all members', place by place. Each must get the very same numbers.
    fn sum(&self, values: &mut [f32]);

    /// Overwrites every member's `bytes` with the leader's, which are as many.
    fn broadcast(&self, bytes: &mut [u8]);

    /// Whether this is rank 0.
    fn is_leader(&self) -> bool {
        self.rank() == 0
    }

    /// The leader's `bytes`, however many the others give.
    fn share(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        let mut length = (bytes.len() as u64).to_le_bytes();
        self.broadcast(&mut length);
        bytes.resize(u64::from_le_bytes(length) as usize, 0);
        self.broadcast(&mut bytes);
        bytes
    }

    /// Whether `holds` for any member.
    fn any(&self, holds: bool) -> bool {
        let mut members = [holds.into()];
        self.sum(&mut members);
        members[0] > 0.
    }
}

/// The group of one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Alone;

impl Group for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn size(&self) -> usize {
        1
    }

    fn sum(&self, _: &mut [f32]) {}

    fn broadcast(&self, _: &mut [u8]) {}
}
