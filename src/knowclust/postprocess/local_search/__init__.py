"""An anytime search for valid labels, on the parts of any problem. It proves nothing.

It starts in a second thread if the exact solver has not finished after 0.4 seconds (more for over 270,000 entries). A
new kind of constraint that lowers to the usual parts needs nothing more. A part of a new form does not guide the
search, though labels that break it are never returned.

- Must-linked points are merged, and each goes to its cheapest cluster at rough Lagrangian prices.
- Points move and swap while the penalty for each broken hard demand rises, until the labels are valid.
- Simulated annealing then looks for cheaper labels. Penalties rise and fall, so it may pass through invalid ones.
- Where that ends on invalid labels, the hard demands count for more than the costs, and the search anneals again at a
  higher temperature.

The exact solver first gives each integer program 500 nodes. If that is not enough, it starts again from the search's
labels, whose cost rules out most choices. Under a time limit the search goes on until the end. Without one, both have a
fixed amount of work before the handover, so the labels do not depend on timing.
"""
