//! From each member's group to each group's members.

/// The members of each of several groups, in one array.
pub(super) struct Groups {
    starts: Vec<usize>,
    members: Vec<u32>,
}

impl Groups {
    /// From each member's group, which is below `count`.
    pub fn new(labels: &[u32], count: usize) -> Self {
        let mut starts = vec![0; count + 2];
        for &label in labels {
            starts[label as usize + 2] += 1;
        }
        for group in 2..starts.len() {
            starts[group] += starts[group - 1];
        }
        let mut members = vec![0; labels.len()];
        for (member, &label) in (0..).zip(labels) {
            let next = &mut starts[label as usize + 1];
            members[*next] = member;
            *next += 1;
        }
        Self { starts, members }
    }

    pub fn members(&self, group: usize) -> &[u32] {
        &self.members[self.starts[group]..self.starts[group + 1]]
    }
}
