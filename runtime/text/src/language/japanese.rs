//! Japanese. It shares its multipliers and the words of its dates with the Chinese table.

use super::Language;
use super::Sense::*;

pub(super) const TABLE: Language = &[
    (Answer, "答え|正解|正答|解答|回答|正しい選択肢|最も適切なの|最も適切な選択肢"),
    (Label, "結果|結論|評価|スコア|点数|分類|選択肢|感情|ラベル|カテゴリ"),
    (Final, "最終的|最終的な|最終的に"),
    (Concludes, "したがって|従って|よって|ゆえに|以上より|以上から|つまり|結論として"),
    (Copula, "は"),
    (Chosen, "が正解です|が正解となります|が正しいです|が最も適切です"),
    (Filler, "です|である|だ|となります|になります|と思います|と考えられます"),
    // With the last, `答えはいいえ` is not read as `答え`, `はい`.
    (Common, "です|ます|これ|この|それ|その|はいいえ"),
    (Denial, "不正解|誤り|間違い|誤った|間違った|誤答"),
    (
        LateDenial,
        "ではありません|ではない|ではなく|ではございません|でない|じゃない|じゃありません|以外|とは限りません|とは言えません|は誤り|は間違い|は不正解",
    ),
    (LateBound, "未満|より|以内|程度"),
    (
        Condition,
        "もし|場合|なら|ならば|かもしれ|ですか|でしょうか|かどうか|とすると|と仮定|が正解ですか|が正しいですか|が最も適切ですか",
    ),
    (
        Decline,
        "わかりません|分かりません|判断できません|特定できません|お答えできません|お応えできません|回答できません|不明です",
    ),
    (Inability, "できません|れません"),
    (Request, "教えてください|提供してください"),
    (Correction, "訂正|修正|すみません|失礼しました"),
    (Amends, "訂正"),
    (Retraction, "間違えました|誤りでした"),
    (Example, "例えば|たとえば"),
    (Reason, "なぜなら"),
    (Asks, "問題|質問"),
    (Contrast, "しかし|ただし|ですが"),
    (Alternative, "または|もしくは|あるいは|か|と|から"),
    (Explanation, "解説|説明|補足|注意点"),
    (Yes, "はい"),
    (No, "いいえ"),
    (Aside, "確信度|信頼度"),
    (Failure, "エラー"),
];
