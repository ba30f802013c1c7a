"""The exact solver, which exploits structure.

It reaches the optimum of the thesis's integer program through these stages, which it chooses from the input alone:

- **General model.** A table of up to 400 entries goes to HiGHS whole. Under Overlap, so do the demands that some
  solution breaks, and their points.
- **Branching.** For a Span over 10,000 entries or more, it tries the sets of clusters that it may touch, cheapest
  first.
- **Transport.** A plain Size alone is solved by shortest paths between clusters.
- **Presolve.** Otherwise it merges must-linked points, and points whose equal neighbourhoods cannot be shared, and
  folds demands on one point into its costs.
- **Elimination.** Of formulas and Neighbors, it activates only the demands that some solution breaks, and solves
  components of low treewidth by dynamic programming.
- **Hard components.** For one that is too wide, or has a small Span, a quick descent gives valid labels, a spanning
  forest a first bound, and HiGHS the proof.
- **Prices.** Where a Size, Share or Balance binds, cutting planes find Lagrangian prices. HiGHS then decides the points
  that are nearly tied, branching on how many of each kind a cluster takes.
- **Lazy pairs.** For a MaxDiameter with many far pairs, it adds the broken pairs and solves again.

Leaving demands aside can only lower the optimum, and so can replacing bounds on totals by prices. Call the optimum of
that relaxation L. Labels that put a point in a cluster cost at least L, plus what that cluster costs the point above
its cheapest at those prices, less what the point's component already pays above its members' cheapest. So when HiGHS is
given only some choices, the bound is the lower of its own and the least such value among the choices withheld. The set
of choices widens until that proves the gap.
"""
