"""Quantum feature maps, their classical twins, and how their kernels concentrate."""

import itertools

import numpy as np

from reference.encodings import angle_encode
from reference.given import Circuit, gates
from reference.simulator import apply_gate, expval, ket, run_circuit


def quantum_features(X: np.ndarray, strings: list[str]) -> np.ndarray:
    """Return the expectation of each Pauli string in the state angle_encode(π·row).

    Each string has one letter per column of X. The result has shape (len(X), len(strings)).
    """
    states = (angle_encode(row) for row in np.pi * np.asarray(X))
    return np.array([[expval(state, pauli) for pauli in strings] for state in states])


def classical_features(X: np.ndarray, strings: list[str]) -> np.ndarray:
    """Return the same numbers as quantum_features(X, strings), without building a state.

    The strings use I, X, Y and Z. It must work for 40 columns.
    """
    # In a product state, a string's expectation is the product of its letters' expectations.
    angles = np.pi * np.asarray(X)
    ones = np.ones_like(angles)
    factor = {"I": ones, "X": np.sin(angles), "Y": 0 * ones, "Z": np.cos(angles)}
    columns = [
        np.prod([factor[letter][:, q] for q, letter in enumerate(pauli)], axis=0)
        for pauli in strings
    ]
    return np.column_stack(columns)


def encode_entangled(x: np.ndarray, n: int, n_layers: int = 2) -> np.ndarray:
    """Return the state of n ≥ 2 qubits, from all zeros, after n_layers identical layers.

    A layer is ry(π·x[q mod len(x)]) on each qubit q, then a CNOT from q to (q + 1) mod n
    for q = 0 … n − 1. At n = 2 both CNOTs apply.
    """
    load: Circuit = [("ry", q, np.pi * x[q % len(x)]) for q in range(n)]
    ring: Circuit = [("cnot", q, (q + 1) % n) for q in range(n)]
    return run_circuit((load + ring) * n_layers, n)


def layered_rz_state(x: np.ndarray, n_layers: int, entangler: Circuit) -> np.ndarray:
    """Return the state of len(x) qubits after one Hadamard each and then n_layers layers.

    A layer is rz(x[j]) on each qubit j, x in radians, then the circuit entangler.
    """
    hadamards: Circuit = [("h", q) for q in range(len(x))]
    load: Circuit = [("rz", q, angle) for q, angle in enumerate(x)]
    return run_circuit(hadamards + [*load, *entangler] * n_layers, len(x))


def zz_feature_state(x: np.ndarray, n_layers: int) -> np.ndarray:
    """Return the state of len(x) qubits, from all zeros, after n_layers identical layers.

    A layer is a Hadamard on each qubit, rz(x[j]) on each qubit j, x in radians, then
    exp(i·x[j]·x[k]·ZⱼZₖ) for each pair j < k.
    """
    n = len(x)
    # Rz and ZZ are diagonal, so together they are one phase per basis state.
    # z[j] is the eigenvalue of Zⱼ, laid along axis j so that the sums broadcast.
    z = np.meshgrid(*[[1, -1]] * n, indexing="ij", sparse=True)
    angles = sum(-x[j] * z[j] / 2 for j in range(n))
    for j, k in itertools.combinations(range(n), 2):
        angles += x[j] * x[k] * z[j] * z[k]
    phases = np.exp(1j * angles).ravel()

    state = ket("0" * n)
    for _ in range(n_layers):
        for q in range(n):
            state = apply_gate(state, gates.H, [q], n)
        state = phases * state
    return state


def fidelity_kernel(states_a: np.ndarray, states_b: np.ndarray) -> np.ndarray:
    """Return the fidelity of each state in states_a with each state in states_b.

    Both hold one state per row. The result has shape (len(states_a), len(states_b)).
    """
    return np.abs(np.conj(states_a) @ np.transpose(states_b)) ** 2


def estimate_kernel_entry(
    psi: np.ndarray, phi: np.ndarray, shots: int, seed: int | None = None
) -> float:
    """Return the share of all-zero outcomes in shots runs of the inversion test.

    The test prepares psi, undoes the preparation of phi and measures every qubit.
    The same seed gives the same result.
    """
    # All zeros has the fidelity as its probability, which rounding can push just past 1.
    fidelity = min(1.0, abs(np.vdot(phi, psi)) ** 2)
    return float(np.random.default_rng(seed).binomial(shots, fidelity) / shots)


def reupload_model(x: float, thetas: np.ndarray) -> float:
    """Return ⟨Z⟩ of one qubit after ry(thetas[0]), then rz(x) and ry(θ) for each further θ."""
    circuit: Circuit = [("ry", 0, thetas[0])]
    for theta in thetas[1:]:
        circuit += [("rz", 0, x), ("ry", 0, theta)]
    return expval(run_circuit(circuit, 1), "Z")


def frequency_spectrum(values: np.ndarray, tol: float = 1e-9) -> list[int]:
    """Return the sorted integer frequencies in a periodic function, negative ones too.

    values holds an odd number of equally spaced samples of one period. A frequency is
    present if its Fourier coefficient (the transform over the sample count) exceeds tol in size.
    """
    m = len(values)
    sizes = np.abs(np.fft.fft(values)) / m
    # The transform keeps frequency −k at index −k.
    return [k for k in range(-(m // 2), m // 2 + 1) if sizes[k] > tol]


def kernel_contrast(K: np.ndarray) -> tuple[float, float]:
    """Return (mean, std) of the entries off the diagonal of a square matrix, with ddof=0."""
    off_diagonal = np.asarray(K)[~np.eye(len(K), dtype=bool)]
    return float(off_diagonal.mean()), float(off_diagonal.std())


def shots_per_entry(mean: float, std: float, margin: float = 10.0) -> float:
    """Return the shots at which a kernel entry equal to mean has standard error std/margin.

    The result is not rounded.
    """
    return float(mean * (1 - mean) * (margin / std) ** 2)
