"""How many kinds not yet seen the next observations will bring.

`discovery` is the way in. `pitman_yor` forecasts exactly under a power law. `flexible` lets the data
bend that law: `rates` is its model, `laplace` fits it, and `growth` carries a fit into the future.
`plausibility` checks the counts.
"""
