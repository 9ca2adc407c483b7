import Exactrl.Sums
/-! Identities of polynomials with rational coefficients, in which some variables are 0 or 1, by computation. -/
namespace Exactrl
open Lean Lean.Grind Lean.Grind.CommRing
attribute [local instance] Semiring.natCast Ring.intCast
variable {K : Type} [OrderedField K]

inductive Arithmetic where
  | whole (n : Nat)
  | fraction (n d : Nat)
  | atom (i : Nat)
  | neg (a : Arithmetic)
  | add (a b : Arithmetic)
  | sub (a b : Arithmetic)
  | mul (a b : Arithmetic)

/-! The kernel evaluates these, and is quickest on recursors. -/
noncomputable abbrev Arithmetic.denote (atoms : RArray K) (e : Arithmetic) : K :=
  e.rec (fun n => OfNat.ofNat n) (fun n d => OfNat.ofNat n / OfNat.ofNat d) atoms.get (fun _ a => -a)
    (fun _ _ a b => a + b) (fun _ _ a b => a - b) (fun _ _ a b => a * b)

noncomputable def Arithmetic.bottom (e : Arithmetic) : Nat :=
  e.rec (fun _ => 1) (fun _ d => d) (fun _ => 1) (fun _ a => a)
    (fun _ _ a b => (a.beq b).rec (a.mul b) a) (fun _ _ a b => (a.beq b).rec (a.mul b) a) (fun _ _ a b => a.mul b)

noncomputable def overOne (m n : Nat) (p q : Poly) : Poly :=
  (m.beq n).rec ((p.mulConst_k n).combine_k (q.mulConst_k m)) (p.combine_k q)

noncomputable def product (p q : Poly) : Poly :=
  p.rec (fun k => q.mulConst_k k) fun k m _ rest => (q.mulMon_k k m).combine_k rest

noncomputable def Arithmetic.top (e : Arithmetic) : Poly :=
  e.rec (fun n => .num n) (fun n _ => .num n) .ofVar (fun _ p => p.mulConst_k (-1))
    (fun a b p q => overOne a.bottom b.bottom p q) (fun a b p q => overOne a.bottom b.bottom p (q.mulConst_k (-1)))
    (fun _ _ p q => product p q)

/-- Lower the powers of the first `tests` variables to 1. -/
noncomputable def lower (tests : Nat) (m : Mon) : Mon :=
  m.rec .unit fun p _ rest => .mult ((p.x.blt tests && Nat.blt 0 p.k).rec p ⟨p.x, 1⟩) rest

noncomputable def lowerAll (tests : Nat) (p : Poly) : Poly :=
  p.rec .num fun k m _ rest => (Poly.add k (lower tests m) (.num 0)).combine_k rest

noncomputable def Arithmetic.vanishes (tests : Nat) (e : Arithmetic) : Bool :=
  (Nat.blt 0 e.bottom).and ((lowerAll tests e.top).beq' (.num 0))

def AreTests (atoms : RArray K) (n : Nat) : Prop := ∀ i < n, atoms.get i * atoms.get i = atoms.get i
theorem AreTests.zero (atoms : RArray K) : AreTests atoms 0 := by simp [AreTests]
theorem AreTests.more (atoms : RArray K) (n : Nat) (h : AreTests atoms n)
    (k : atoms.get n * atoms.get n = atoms.get n) : AreTests atoms n.succ := fun i below =>
  (Nat.lt_succ_iff_lt_or_eq.mp below).elim (h i) (· ▸ k)

variable (atoms : RArray K)

private theorem overOne_spec (m n : Nat) (p q : Poly) (x y : K) (h : p.denote atoms = m * x)
    (k : q.denote atoms = n * y) :
    (overOne m n p q).denote atoms = (((m.beq n).rec (m.mul n) m : Nat) : K) * (x + y) := by
  unfold overOne
  cases same : m.beq n
  · simp [Poly.denote_combine, Poly.denote_mulConst, h, k, Ring.intCast_natCast, Semiring.natCast_mul]; grind
  · cases Nat.eq_of_beq_eq_true same; simp [Poly.denote_combine, h, k]; grind

private theorem product_spec (p q : Poly) : (product p q).denote atoms = p.denote atoms * q.denote atoms := by
  induction p with
  | num k => simp [product, Poly.denote_mulConst, Poly.denote]
  | add k m p ih =>
    show ((q.mulMon_k k m).combine_k (product p q)).denote atoms = _
    simp [Poly.denote_combine, Poly.denote_mulMon, ih, Poly.denote, Ring.zsmul_eq_intCast_mul]; grind

private theorem both_positive {m n : Nat} (h : 0 < ((m.beq n).rec (m.mul n) m : Nat)) : 0 < m ∧ 0 < n := by
  cases same : m.beq n <;> simp only [same] at h
  · exact ⟨Nat.pos_of_mul_pos_right h, Nat.pos_of_mul_pos_left h⟩
  · cases Nat.eq_of_beq_eq_true same; exact ⟨h, h⟩

private theorem top_spec (e : Arithmetic) (h : 0 < e.bottom) : e.top.denote atoms = e.bottom * e.denote atoms := by
  have one (x : K) : x = ((1 : Nat) : K) * x := by rw [Semiring.natCast_one]; grind
  induction e with
  | whole n => exact (Ring.intCast_natCast n).trans ((Semiring.natCast_eq_ofNat n).trans (one _))
  | fraction n d =>
    show ((n : Int) : K) = d * (OfNat.ofNat n / OfNat.ofNat d)
    have : (d : K) ≠ 0 := Field.natCast_ne_zero (Nat.ne_of_gt h)
    rw [← Semiring.natCast_eq_ofNat n, ← Semiring.natCast_eq_ofNat d, Ring.intCast_natCast, CommSemiring.mul_comm,
      Field.div_mul_cancel this]
  | atom i => exact (Poly.denote_ofVar atoms i).trans (one _)
  | neg a ih =>
    show (a.top.mulConst_k (-1)).denote atoms = a.bottom * -a.denote atoms
    simp [Poly.denote_mulConst, ih h, Ring.intCast_neg_one]; grind
  | add a b iha ihb => exact overOne_spec atoms _ _ _ _ _ _ (iha (both_positive h).1) (ihb (both_positive h).2)
  | sub a b iha ihb =>
    refine (overOne_spec atoms _ _ _ (b.top.mulConst_k (-1)) _ (-b.denote atoms) (iha (both_positive h).1) ?_).trans ?_
    · simp [Poly.denote_mulConst, ihb (both_positive h).2, Ring.intCast_neg_one]; grind
    · rw [← Ring.sub_eq_add_neg]; rfl
  | mul a b iha ihb =>
    show (product a.top b.top).denote atoms = (a.bottom * b.bottom : Nat) * (a.denote atoms * b.denote atoms)
    rw [product_spec, iha (Nat.pos_of_mul_pos_right h), ihb (Nat.pos_of_mul_pos_left h), Semiring.natCast_mul]; grind

private theorem lower_spec {n : Nat} (h : AreTests atoms n) (m : Mon) : (lower n m).denote atoms = m.denote atoms := by
  induction m with
  | unit => rfl
  | mult p m ih =>
    show Power.denote atoms ((p.x.blt n && Nat.blt 0 p.k).rec p ⟨p.x, 1⟩) * (lower n m).denote atoms = p.denote atoms * _
    rw [ih]; congr 1
    cases test : (p.x.blt n && Nat.blt 0 p.k)
    · rfl
    simp [Nat.blt_eq] at test
    have power k : atoms.get p.x ^ (k + 1) = atoms.get p.x := by
      induction k with
      | zero => exact Semiring.pow_one _
      | succ k ih => rw [Semiring.pow_succ, ih, h _ test.1]
    rw [Power.denote_eq atoms p, show p.k = p.k - 1 + 1 by omega]
    exact (power _).symm

private theorem lowerAll_spec {n : Nat} (h : AreTests atoms n) (p : Poly) :
    (lowerAll n p).denote atoms = p.denote atoms := by
  induction p with
  | num => rfl
  | add k m p ih =>
    show ((Poly.add k (lower n m) (.num 0)).combine_k (lowerAll n p)).denote atoms = _
    simp [Poly.denote_combine, ih, Poly.denote, lower_spec atoms h, Ring.intCast_zero, Semiring.add_zero]

theorem by_computation (n : Nat) (h : AreTests atoms n) (a b : Arithmetic) (same : (a.sub b).vanishes n = true) :
    a.denote atoms = b.denote atoms := by
  simp [Arithmetic.vanishes, Nat.blt_eq] at same
  have spec := top_spec atoms (a.sub b) same.1
  rw [← lowerAll_spec atoms h, same.2] at spec
  have zero : a.denote atoms - b.denote atoms = 0 :=
    (Field.of_mul_eq_zero (spec.symm.trans Ring.intCast_zero)).resolve_left (Field.natCast_ne_zero (by omega))
  grind

end Exactrl
