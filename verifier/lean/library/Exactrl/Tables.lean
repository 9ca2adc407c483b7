import Exactrl.Definitions
/-! The further definitions that a refutation's statement uses: quantities at a given history of a given machine. -/
namespace Exactrl
variable {K X S Z A O R : Type} [OrderedField K] [DecidableEq K] [DecidableEq O] [DecidableEq R]

/-- An environment, and the state after each step if the history decides it. -/
structure Table (K S A O R : Type) extends Environment K S O A O R where
  after : Option (S → A × O × R → S)
variable (μ : Table K S A O R) (π : Policy K Z O A O R)

/-- The start, jointly with the first observation if one is given. -/
def opened (first : Option O) : Row K (O × S) := μ.start.filter fun (_, o, _) => first.all (· = o)
def P (h : List (A × (O → R → Bool))) (first : Option O := none) : K :=
  (h.foldl (fun b (a, seen) => advance μ.1 b a seen) (opened μ first)).mass

/-- Conditioning. A percept of probability 0 is read as its observation alone, and failing that as any percept. -/
def observe (b : Row K (O × S)) : A × O × R → Row K (O × S) := fun (a, o, r) =>
  (([exactly o r, fun o' _ => o' = o, fun _ _ => true].map (advance μ.1 b a)).find? (·.mass ≠ 0)).getD []
def belief (h : List (A × O × R)) (first : Option O) : Row K (O × S) :=
  if h.isEmpty ∧ first.isNone then μ.start else
  match μ.after, opened μ first with
  | some after, [(_, o, s)] => just (o, h.foldl after s)
  | _, b => let b := h.foldl (observe μ) b; scale (1 / b.mass) b
def chance (h : List (A × O × R)) (a : A) (seen : O → R → Bool) (first : Option O := none) : K :=
  (advance μ.1 (belief μ h first) a seen).mass
def memory (h : List (A × O × R)) (first : O) : Z := h.foldl (fun z (a, o, r) => π.after z a o r) (π.start first)
def acts (h : List (A × O × R)) (a : A) (first : O) [DecidableEq A] : K :=
  𝔼 b ← π.act (memory π h first), if b = a then 1 else 0

def V (γ : List (K × K)) (h : List (A × O × R)) (a : Option A := none) (first : Option O := none) : K :=
  𝔼 o s ← belief μ h first, value μ.1 π γ a s (memory π h o)
def Vstar (percepts : List (O × R)) (γ : List (K × K)) (h : List (A × O × R)) (a : Option A := none)
    (first : Option O := none) : K :=
  let b := belief μ h first
  ∑ o ∈ (b.map (·.2.1)).eraseDups, optimal μ.1 (percepts.map (1, ·)) γ a (b.filter (·.2.1 = o))

/-- V with no horizon, from a table of the values of (state, memory) that `solves` Bellman's equation. -/
def endless [DecidableEq S] [DecidableEq Z] (v : List ((S × Z) × K)) (h : List (A × O × R)) (first : Option O) : K :=
  𝔼 o s ← belief μ h first, (v.lookup (s, memory π h o)).getD 0
def solves [DecidableEq S] [DecidableEq Z] (γ : K) (v : List ((S × Z) × K)) (h : List (A × O × R)) (first : Option O) : Bool :=
  0 ≤ γ && !(1 ≤ γ) && ((belief μ h first).all fun (p, o, s) => p = 0 || (v.lookup (s, memory π h o)).isSome) &&
  v.all fun ((s, z), x) =>
    let next := (π.act z).andThen fun a => (μ.step s a).map fun (p, o, r, y, s') => (p, r, v.lookup (s', π.after z a o y))
    next.all (·.2.2.isSome) && x = 𝔼 r later ← next, (r + γ * later.getD 0)

/-- The row is a semimeasure, and each outcome that it can give meets a condition. -/
def Row.allows [DecidableEq X] (row : Row K X) (condition : X → Bool) : Bool := row.mass ≤ 1 && row.all fun (_, x) =>
  let p := Row.mass (row.filter (·.2 = x)); p = 0 || 0 ≤ p && condition x
def isEnvironment [DecidableEq S] (steps : Nat) : Bool := μ.start.allows fun (_, s) => within steps s where
  within : Nat → S → Bool
  | 0, _ => true
  | n + 1, s => μ.actions.all fun a => (μ.step s a).allows fun (_, _, _, s') => within n s'
/-- The start and the rows of these states are semimeasures. -/
def hasRows [DecidableEq S] (states : List S) : Bool :=
  μ.start.allows (fun _ => true) && states.all fun s => μ.actions.all fun a => (μ.step s a).allows fun _ => true

/-- The Bayes mixture: a member is drawn by the prior, unseen, for good. -/
def mixture (prior : Row K (Table K S A O R)) : Table K (Nat × S) A O R where
  actions := (prior.take 1).flatMap (·.2.actions)
  start := prior.zipIdx.flatMap fun ((w, ν), i) => ν.start.map fun (p, o, s) => (w * p, o, i, s)
  step := fun (i, s) a => prior[i]?.elim [] fun (_, ν) => (ν.step s a).map fun (p, o, r, x, s') => (p, o, r, x, i, s')
  after := none

/-- Pay a bit whose mean is the reward, and go on as if `ν` had paid that bit. The state is the history. -/
def singleBit (ν : Table K S A O (Option K)) : Table K (O × List (A × O × Option K)) A O (Option K) where
  actions := ν.actions
  start := (ν.start.map (·.2.1)).eraseDups.map fun o => ((opened ν (some o)).mass, o, o, [])
  step := fun (first, h) a => (belief ν h (some first)).andThen fun (_, s) => (ν.step s a).andThen fun (o, r, _, _) =>
    [(r, 1), (1 - r, 0)].map fun (p, bit) => (p, o, bit, some bit, first, h ++ [(a, o, some bit)])
  after := some fun (first, h) x => (first, h ++ [x])

instance : DecidableLT K := fun x y => decidable_of_iff (¬ y ≤ x) (by grind)

end Exactrl
