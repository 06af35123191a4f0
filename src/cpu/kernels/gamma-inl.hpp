// `lgamma` and `digamma` of positive arguments. Each formula has its roots as factors, or adds
// terms of one sign, so nothing cancels. Included after elementary-inl.hpp.

template <>
struct Own<Op::lgamma, double> {
  using Tag = Full<double>;
  using V = Vector<double>;
  using C = GammaConstants;

  static HWY_INLINE bool covers(V x) { return all_between(Tag(), x, 1e-300, 1e300); }

  static HWY_INLINE V compute(V x) {
    const V log = Own<Op::log, double>::of_normal(x);
    const auto small = x < splat(0.5);
    const auto large = x >= splat(8.0);
    // The three ranges share one division.
    const V p = hn::IfThenElse(small, polynomial(x, C::small_p), polynomial(x, C::middle_p));
    const V q = hn::IfThenElse(small, polynomial(x, C::small_q), polynomial(x, C::middle_q));
    const V ratio = hn::IfThenElse(large, splat(1.0), p) / hn::IfThenElse(large, x, q);

    const V roots = (x - splat(2.0)) * log;
    // Adding zero gives the root at 1 the sign that C asks for.
    const V middle = hn::MulAdd(roots, splat(0.625), roots * ratio) + splat(0.0);
    constexpr double offset = 0.4189385332046727418;  // (log(2 pi) - 1) / 2
    const V rest = hn::MulAdd(ratio, polynomial(ratio * ratio, C::stirling), splat(offset));
    const V stirling = hn::MulAdd(x - splat(0.5), log - splat(1.0), rest);
    return hn::IfThenElse(large, stirling,
                          hn::IfThenElse(small, hn::MulSub(x, ratio, log), middle));
  }
};

template <>
struct Own<Op::digamma, double> {
  using Tag = Full<double>;
  using V = Vector<double>;
  using C = GammaConstants;

  static HWY_INLINE bool covers(V x) { return all_between(Tag(), x, 0, 1e300); }

  static HWY_INLINE V compute(V x) {
    const V d = x - splat(C::root[0]) - splat(C::root[1]);
    // Past this the last term is constant, and the polynomials would overflow.
    const V limit = splat(1e20);
    const V capped = hn::Min(x, limit);
    const V ratio = polynomial(capped, C::digamma_p) / polynomial(capped, C::digamma_q);
    // Towards the pole, d / (x root) is better computed as 1 / root - 1 / x.
    const auto near_pole = x < splat(0.75);
    const V inverse_root = splat(1 / C::root[0]);
    const V pole = hn::IfThenElse(near_pole, splat(-1.0), d * inverse_root) / x;
    const V rest =
        hn::MulAdd(hn::Min(d, limit), ratio, hn::IfThenElseZero(near_pole, inverse_root));
    return Own<Op::log1p, double>::compute(d * splat(0.5)) + rest + pole;
  }
};

/// A `float32` routine that rounds the `float64` one.
template <Op Operation>
struct Widened {
  using Wide = Own<Operation, double>;
  using Tag = hn::Rebind<float, Full<double>>;

  /// Short of overflow, which Highway's portable `DemoteTo` would saturate.
  static HWY_INLINE bool covers(hn::Vec<Tag> x) { return all_between(Tag(), x, 1e-37F, 1e36F); }
  static HWY_INLINE hn::Vec<Tag> compute(hn::Vec<Tag> x) {
    return hn::DemoteTo(Tag(), Wide::compute(hn::PromoteTo(Full<double>(), x)));
  }
};

template <>
struct Own<Op::lgamma, float> : Widened<Op::lgamma> {};
template <>
struct Own<Op::digamma, float> : Widened<Op::digamma> {};
