# Tables 4.4 and 4.5: make part PART=size_bounds
only: [post_start, size, combination]
