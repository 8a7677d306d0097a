//! The dominator tree, grown one block at a time.
//!
//! Only a loop's closing jump goes backward, and its header dominates it. So a block's forward
//! predecessors, which all come before it, settle its place in the tree.

use super::BlockId;

#[derive(Clone, Debug, Default)]
pub struct Dominance {
    /// The immediate dominator and the depth of each block.
    tree: Vec<(BlockId, usize)>,
    /// The dominators of the current block, from the entry down to itself.
    path: Vec<BlockId>,
}

impl Dominance {
    /// Adds the next block and makes it the current one.
    pub fn add(&mut self, predecessors: impl IntoIterator<Item = BlockId>) -> BlockId {
        let parent = predecessors
            .into_iter()
            .reduce(|a, b| self.common_dominator(a, b));
        self.tree
            .push(parent.map_or((0, 0), |parent| (parent, self.tree[parent].1 + 1)));
        self.enter(self.tree.len() - 1);
        self.tree.len() - 1
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if a > b {
                a = self.tree[a].0;
            } else {
                b = self.tree[b].0;
            }
        }
        a
    }

    /// Makes `block` the current one.
    pub fn enter(&mut self, mut block: BlockId) {
        self.path.resize(self.tree[block].1 + 1, BlockId::MAX);
        while !self.covers(block) {
            let (parent, depth) = self.tree[block];
            self.path[depth] = block;
            block = parent;
        }
    }

    /// Whether `block` dominates the current one.
    pub fn covers(&self, block: BlockId) -> bool {
        self.tree
            .get(block)
            .is_some_and(|&(_, depth)| self.path.get(depth) == Some(&block))
    }

    /// Forgets all but the first `blocks` blocks. One of them must be entered next.
    pub fn truncate(&mut self, blocks: usize) {
        self.tree.truncate(blocks);
        self.path.clear();
    }
}
