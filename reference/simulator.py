"""A state-vector simulator. Qubit 0 is the leftmost, most significant bit."""

import numpy as np

from reference.given import Circuit, gates


def rx(theta: float) -> np.ndarray:
    """Return the 2×2 matrix exp(−iθX/2), for theta in radians."""
    c, s = np.cos(theta / 2), np.sin(theta / 2)
    return np.array([[c, -1j * s], [-1j * s, c]])


def ry(theta: float) -> np.ndarray:
    """Return the 2×2 matrix exp(−iθY/2), for theta in radians."""
    c, s = np.cos(theta / 2), np.sin(theta / 2)
    return np.array([[c, -s], [s, c]], dtype=complex)


def rz(theta: float) -> np.ndarray:
    """Return the 2×2 matrix exp(−iθZ/2), for theta in radians."""
    return np.array([[np.exp(-0.5j * theta), 0], [0, np.exp(0.5j * theta)]])


def ket(bits: str) -> np.ndarray:
    """Return the basis state of a string of n bits, as a vector of 2ⁿ amplitudes.

    Qubit 0 is the leftmost, most significant bit: ket("0100") has its 1 at index 4.
    """
    state = np.zeros(2 ** len(bits), dtype=complex)
    state[int(bits, 2)] = 1
    return state


def apply_gate(state: np.ndarray, U: np.ndarray, targets: list[int], n: int) -> np.ndarray:
    """Return the n-qubit state after the 2ᵏ×2ᵏ gate U acts on the k qubits in targets.

    The targets are distinct and come in any order; targets[0] is the most significant
    bit of U. The arguments are left unchanged.
    """
    # Give each qubit an axis and bring the targets to the front: U is then one matrix product.
    order = [*targets, *(q for q in range(n) if q not in targets)]
    tensor = np.asarray(state).reshape([2] * n).transpose(order)
    result = U @ tensor.reshape(len(U), -1)
    undo = [order.index(q) for q in range(n)]
    return result.reshape([2] * n).transpose(undo).ravel()


def cnot(state: np.ndarray, control: int, target: int, n: int) -> np.ndarray:
    """Return the n-qubit state with qubit target flipped wherever qubit control is 1.

    The two qubits are any distinct pair, in either order. The input is left unchanged.
    """
    return apply_gate(state, gates.CNOT, [control, target], n)


def probs(state: np.ndarray) -> np.ndarray:
    """Return the probability of each outcome of a normalised state, as a real vector."""
    return np.abs(state) ** 2


def sample(state: np.ndarray, shots: int, seed: int | None = None) -> dict[str, int]:
    """Measure every qubit, shots times over, and return {bitstring: count}.

    An outcome that was never seen may be left out. The same seed gives the same counts.
    """
    n = len(state).bit_length() - 1
    p = probs(state)
    # Rounding can leave the total just above 1, which the sampler refuses.
    counts = np.random.default_rng(seed).multinomial(shots, p / p.sum())
    return {format(i, f"0{n}b"): int(counts[i]) for i in np.flatnonzero(counts)}


def expval(state: np.ndarray, pauli: str, coeff_map: dict[str, float] | None = None) -> float:
    """Return the real expectation of a Pauli string such as "XZI", one letter per qubit.

    If coeff_map is given, the result is multiplied by coeff_map.get(pauli, 1.0).
    """
    image = state
    for q, letter in enumerate(pauli):
        if letter != "I":
            image = apply_gate(image, getattr(gates, letter), [q], len(pauli))
    coefficient = 1.0 if coeff_map is None else coeff_map.get(pauli, 1.0)
    return float(coefficient * np.vdot(state, image).real)


def run_circuit(circuit: Circuit, n: int) -> np.ndarray:
    """Return the state that a circuit makes from n qubits that all start at 0.

    The steps run first to last. Each is ("h", q), ("x", q), ("ry", q, theta),
    ("rz", q, theta), ("cnot", control, target) or ("cz", a, b).
    """
    fixed = {"h": gates.H, "x": gates.X, "cnot": gates.CNOT, "cz": np.diag([1, 1, 1, -1])}
    rotations = {"ry": ry, "rz": rz}
    state = ket("0" * n)
    for name, *args in circuit:
        if name in rotations:
            q, theta = args
            state = apply_gate(state, rotations[name](theta), [q], n)
        else:
            state = apply_gate(state, fixed[name], args, n)
    return state
