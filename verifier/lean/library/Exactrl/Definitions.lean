/-! All that a reader must trust, besides each theorem's statement. Numbers come from any ordered field `K`, such as
the reals. As always in Lean, `x / 0 = 0`. -/
namespace Exactrl
open Lean.Grind Std

class OrderedField (K : Type) extends Field K, LE K, LT K, IsLinearOrder K, LawfulOrderLT K, OrderedRing K where
  [decide : DecidableLE K]
attribute [instance_reducible, instance] OrderedField.decide
instance : OrderedField Rat := {}

/-- A finite set that is not empty. -/
class FiniteSet (X : Type) where
  all : List X
  complete : ∀ x, x ∈ all
  distinct : all.Nodup
  nonempty : all ≠ []

variable {K X S A O Z : Type} [OrderedField K]

def larger (x y : K) : K := if x ≤ y then y else x
def smaller (x y : K) : K := if x ≤ y then x else y
def abs (x : K) : K := larger x (-x)
def sumOver (xs : List X) (f : X → K) : K := xs.foldr (fun x rest => f x + rest) 0
def maxOver : List X → (X → K) → K
  | [], _ => 0
  | [x], f => f x
  | x :: rest, f => larger (f x) (maxOver rest f)
def sum [FiniteSet X] (f : X → K) : K := sumOver FiniteSet.all f
def maximum [FiniteSet X] (f : X → K) : K := maxOver FiniteSet.all f
macro "∑ " x:ident " : " X:term ", " body:term:67 : term => `(sum fun ($x : $X) => $body)
macro "⨆ " x:ident " : " X:term ", " body:term:67 : term => `(maximum fun ($x : $X) => $body)

/-- Outcomes, each after its weight. -/
abbrev Row (K X : Type) := List (K × X)
def Row.mean (row : Row K X) (f : X → K) : K := sumOver row fun (p, x) => p * f x
def Row.mass (row : Row K X) : K := row.mean fun _ => 1
def Row.andThen (row : Row K X) (next : X → Row K S) : Row K S :=
  row.flatMap fun (p, x) => (next x).map fun (q, y) => (p * q, y)

/-- One step's result. The agent sees `observation` and `shown`, which is `none` if the reward is hidden. -/
structure Outcome (K S O : Type) where (observation : O) (reward : K) (shown : Option K) (next : S)
  deriving DecidableEq

/-- `start` draws a first observation and a state. If the history decides the state, `after` may say how. -/
structure Environment (K S A O : Type) where
  actions : List A
  start : Row K (O × S)
  step : S → A → Row K (Outcome K S O)
  after : Option (S → A × O × Option K → S)

structure Policy (K Z A O : Type) where
  start : O → Z
  act : Z → Row K A
  update : Z → A × O × Option K → Z

variable [DecidableEq K] [DecidableEq O] (μ : Environment K S A O)

/-- An action, and a condition on the percept that follows. -/
abbrev Event (K A O : Type) := A × (O → Option K → Bool)
def exactly : A × O × Option K → Event K A O := fun (a, o, r) => (a, fun o' r' => o' = o ∧ r' = r)

/-- Weights on (first observation, state), at the start and then jointly with an event. -/
def opened (first : Option O) : Row K (O × S) := μ.start.filter fun (_, o, _) => first.all (· = o)
def advance (weights : Row K (O × S)) : Event K A O → Row K (O × S) := fun (a, seen) =>
  weights.andThen fun (o, s) => (μ.step s a).filterMap fun (p, x) =>
    if seen x.observation x.shown then some (p, o, x.next) else none
def P (h : List (Event K A O)) (first : Option O := none) : K := (h.foldl (advance μ) (opened μ first)).mass

/-- Conditioning. A percept of probability 0 is read as its observation alone, and failing that as any percept. -/
def observe (weights : Row K (O × S)) : A × O × Option K → Row K (O × S) := fun (a, o, r) =>
  let readings := [exactly (a, o, r), (a, fun o' _ => o' = o), (a, fun _ _ => true)].map (advance μ weights)
  (readings.find? (·.mass ≠ 0)).getD []
def belief (h : List (A × O × Option K)) (first : Option O := none) : Row K (O × S) :=
  if h.isEmpty ∧ first.isNone then μ.start else
  match μ.after, opened μ first with
  | some after, [(_, o, s)] => [(1, o, h.foldl after s)]
  | _, weights => let joint := h.foldl (observe μ) weights; joint.map fun (p, x) => (p / joint.mass, x)
def chance (h : List (A × O × Option K)) (e : Event K A O) (first : Option O := none) : K :=
  (advance μ (belief μ h first) e).mass

/-- Values. The discount has a pair (c, k) for each step that is left: V = c·r + k·V′. `a` fixes the first action. -/
def value (π : Policy K Z A O) : List (K × K) → Option A → S → Z → K
  | [], _, _, _ => 0
  | (c, k) :: later, a, s, z => Row.mean (a.elim (π.act z) fun a => [(1, a)]) fun a => (μ.step s a).mean fun x =>
    c * x.reward + k * value π later none x.next (π.update z (a, x.observation, x.shown))
def optimal : List (K × K) → Option A → Row K (O × S) → K
  | [], _, _ => 0
  | (c, k) :: later, a, weights => maxOver (a.elim μ.actions ([·])) fun a =>
    let outcomes := weights.andThen fun (_, s) => μ.step s a
    c * outcomes.mean (·.reward) + k * sumOver (outcomes.map fun (_, x) => (x.observation, x.shown)).eraseDups
      fun percept => optimal later none (advance μ weights (exactly (a, percept)))
def V (π : Policy K Z A O) (γ : List (K × K)) (h : List (A × O × Option K)) (a : Option A := none)
    (first : Option O := none) : K :=
  (belief μ h first).mean fun (o, s) => value μ π γ a s (h.foldl π.update (π.start o))
def Vstar (γ : List (K × K)) (h : List (A × O × Option K)) (a : Option A := none) (first : Option O := none) : K :=
  sumOver ((belief μ h first).map (·.2.1)).eraseDups fun o => optimal μ γ a ((belief μ h first).filter (·.2.1 = o))

/-- Every row that can be reached within `m` steps is a semimeasure. -/
def Row.allows [DecidableEq X] (row : Row K X) (next : X → Bool) : Bool := row.mass ≤ 1 ∧ row.all fun (_, x) =>
  let p := Row.mass (row.filter (·.2 = x)); decide (p = 0 ∨ 0 < p ∧ next x)
def isEnvironment [DecidableEq S] (m : Nat) : Bool := μ.start.allows fun (_, s) => within m s where
  within : Nat → S → Bool
  | 0, _ => true
  | m + 1, s => μ.actions.all fun a => (μ.step s a).allows fun x => within m x.next

end Exactrl
