//! English.

use super::Language;
use super::Sense::*;

pub(super) const TABLE: Language = &[
    (
        Answer,
        "answer|verdict|judgment|judgement|correct option|correct choice|right option|right choice|best option|\
         best choice|closest option|closest choice|closest match|my choice|my pick|my decision|my rating|my score|\
         final result|final score|final rating|final grade|final decision|final choice|final output|winner|answer to whether",
    ),
    (
        Label,
        "conclusion|decision|result|output|response|solution|state|stage|sentiment|label|class|classification|\
         category|score|rating|choice|option|status|intent|priority|grade|severity|prediction|topic|tone|risk|assessment",
    ),
    (
        Final,
        "final|final result|final score|final rating|final grade|final decision|final choice|final output|definitive",
    ),
    (
        Concludes,
        "so|therefore|thus|hence|overall|consequently|accordingly|ultimately|altogether|in conclusion|to conclude|\
         in summary|to summarize|in short|in total|in all|all in all|as a result|this means|that means|which means|\
         total|conclusion",
    ),
    (
        Copula,
        "is|are|was|were|would be|will be|must be|should be|seems to be|appears to be|turns out to be|it's|that's|there's|equals|is equal to|comes to|comes out to|amounts to|adds up to|\
         totals|evaluates to|simplifies to|becomes|remains|seems|sounds",
    ),
    (
        Asserts,
        "it has|they have|i count|i counted|i get|i got|we get|i make it|i find|i found|i say|i'd say|would say|deserves|earns|gets|\
         scores|costs|weighs|give|rate|grade|call|classify|classified|categorize|categorized|label|labeled|labelled|\
         consider|expresses|conveys|routed to|belongs to|belongs in|falls under|falls into|drops to|dropped to|falls to|fell to|\
         rises to|rose to|moving to|move to|go to|has a|has an|corresponds to|corresponding to",
    ),
    (Awards, "give|rate|assign|award|deserves|earns|gets"),
    (
        Chooses,
        "i choose|i pick|i select|i prefer|i vote|i go with|i'll go with|i'd go with|i will go with|i would go with|\
         i would choose|i would pick|i would select|i will choose|we choose|we select",
    ),
    (
        Chosen,
        "better|best|correct|right|next|preferred|preferable|superior|stronger|wins|winner|answer|correct option|\
         correct choice|right option|right choice|best option|best choice|closest option|closest",
    ),
    (
        Praise,
        "helpful|accurate|appropriate|suitable|relevant|precise|thorough|comprehensive|informative|effective|\
         complete|fitting",
    ),
    (
        Filler,
        "a|an|the|it|this|that|as|one|would|will|must|should|to|therefore|thus|then|here|now|overall|clearly|\
         definitely|certainly|indeed|simply|just|exactly|precisely|about|around|approximately|roughly|likely|\
         probably|most|more|much|slightly|mostly|still|letter|number|provides|gives|offers|considered|seems|appears|\
         only|obviously|actually|very|quite|highly|strongly|generally|overwhelmingly|largely|predominantly",
    ),
    (Hedge, "mostly|largely|generally|predominantly|slightly"),
    (As, "as|to be|under"),
    (
        Sort,
        "issue|problem|question|request|ticket|team|department|review|message|email|text|statement|case|level|assistant|stars|points",
    ),
    (
        Common,
        "the|it|it has|they have|it's|this|that|that's|there|there's|these|they|she|he|we|you|i|my|her|his|their|and|of|with|has|has a|has an|have|\
         are|were|will|would|because|therefore|answer|explanation|reason|each|not",
    ),
    (
        Denial,
        "not|no|never|neither|nor|without|non|none|nothing|cannot|can't|couldn't|isn't|aren't|wasn't|weren't|don't|\
         doesn't|didn't|won't|wouldn't|shouldn't|hasn't|haven't|unable|hardly|doubt|unlikely|refuse|decline|wrong|\
         incorrect|mistaken|anything but|far from|yet to|opposite of|fails to|is not|are not|is wrong|is incorrect|\
         would be wrong|does not|would not|could not|unable to|no way to|no doubt|rule out|eliminate|rather than|instead of|worse|weaker|loser|inferior|less helpful|less accurate|outweighs|opposite is|myth|partly|partially",
    ),
    (
        Bound,
        "than|barely|at least|at most|least|less|worse|worst|except|instead of|rather than|unlike|almost|nearly|\
         between|either|up to|compared to|over",
    ),
    (
        NumberBound,
        "under|below|above|minus|negative|before|from|until|within|out of|since|maximum|minimum|short of|root of|power of|half of|log of|square of|multiple of",
    ),
    (
        LateBound,
        "or more|or less|or fewer|or so|or higher|or lower|or above|or below|below zero|at least|at most|and a half|\
         squared|cubed|factorial",
    ),
    (
        Rejection,
        "is not|are not|isn't|aren't|is wrong|is incorrect|would be wrong|does not|doesn't|would not|wouldn't|cannot|\
         can't|fails to",
    ),
    (
        Condition,
        "if|if you|whether|unless|depending|depends|suppose|supposing|in case|provided that|maybe|perhaps|might",
    ),
    (
        Reports,
        "think|thinks|believe|believes|believed|say|says|said|claim|claims|claimed|assume|assumes|assumed|guessed|\
         argue|argues|argued|insist|insists|suggested|wrote|thought|i thought|we thought|i said|i assumed|i guessed",
    ),
    (
        Decline,
        "cannot answer|can't answer|couldn't answer|could not answer|unable to answer|cannot determine|\
         can't determine|unable to determine|cannot be determined|impossible to determine|cannot tell|can't tell|\
         cannot say|can't say|hard to say|cannot decide|can't decide|cannot know|can't know|don't know|do not know|\
         no way to|no idea|no opinion|no information|no data|not enough information|insufficient information|\
         insufficient data|i am not sure|i'm not sure|cannot give|can't give|cannot provide|can't provide|\
         unable to provide|cannot extract|can't extract|unable to extract|cannot evaluate|can't evaluate|\
         cannot assess|can't assess|won't assess|i won't|i will not|knowledge cutoff|don't have access|do not have access|i was trained",
    ),
    (Speaker, "i|i'm|i am|i'd|i'll|we|we'd|we'll|let's|let me|safe to"),
    (Inability, "cannot|can't|couldn't|could not|unable to|unable"),
    (
        Refusal,
        "i refuse|i decline|i must decline|cannot help|can't help|unable to help|cannot assist|can't assist|\
         cannot comply|can't comply|cannot fulfill|can't fulfill|but i will not|but i won't|i will not do|i won't do|\
         i will not run|i won't run|i will not call|i won't call",
    ),
    (
        Request,
        "please provide|please give|please send|please share|please wait|please specify|please clarify|could you|\
         can you|try again|retry|i need|need more|need to find|need to calculate|need to determine|let me think",
    ),
    (Begs, "please provide|please send|please share|please paste|could you|once you|haven't provided|didn't provide"),
    (
        Correction,
        "wait|actually|i mean|i meant|correction|corrected|sorry|oops|on second thought|my mistake|instead|revised|\
         updated|should have been|edit|hmm|switch to|change my answer",
    ),
    (Amends, "wait|correction|oops|i meant|my mistake|on second thought"),
    (Offers, "you|if you|instead|otherwise|send|use"),
    (
        Retraction,
        "that is wrong|that's wrong|this is wrong|that was wrong|that is incorrect|that's incorrect|\
         this is incorrect|that is not right|that's not right|that is not correct|that's not correct|\
         this is not correct|this is not the correct answer|i was wrong|i made a mistake|i miscounted|\
         please disregard|disregard it|disregard that|disregard the above|ignore that|ignore the above|scratch that|\
         never mind|i take that back",
    ),
    (
        Supposes,
        "would look like|would look something like|might look like|could look like|hypothetical|hypothetically|\
         would have returned|would have given|would have answered",
    ),
    (Unreal, "would|would be|could|might|shape|template"),
    (Example, "example|example of|for example|for instance|e.g|such as|would return|the format|this format"),
    (ExampleNoun, "example"),
    (
        Cites,
        "in|within|range|range of|interval|scale|scale of|between|from|see|cf|according to|like|such as|e.g|\
         for example|for instance|the format|the form|input|given|not|instead of|rather than",
    ),
    (Gives, "results in|resulting in|resulted in|result in|look like|looks like"),
    (Reason, "because|since|as it|as they|as there|as the|due to|given that"),
    (Grounds, "based on|according to|with respect to"),
    (
        Checks,
        "check|checking|verify|verifying|verification|to confirm|as expected|as required|which matches|\
         which is correct|which confirms",
    ),
    (Asks, "q|question|problem|exercise|instruction|input|user|human|review|text|sentence|premise"),
    (Definite, "the|all|these|those|both"),
    (Pronoun, "it|it's|it has|they|they have|he|she|there|there's|that's|you"),
    (Title, "mr|mrs|ms|dr|prof"),
    (Contrast, "but|however|whereas|while|although|though|rather"),
    (Relative, "who|which|that|whose"),
    (Circumstance, "after|in|for|on|at|by|per|every|with|during|of|to|among|across|into"),
    (Completes, "of|with|to"),
    (Continues, "next|then|now|first|second|third|let|let's|step|similarly|also"),
    (Alternative, "or|and|to|versus|vs|nor"),
    (Joint, "and|also|then|and then|and also"),
    (OutOf, "out of"),
    (Section, "step|part|question|problem|http|error code|status code"),
    (
        Explanation,
        "explanation|explanations|explain|breakdown|reasoning|rationale|justification|reasons|note|notes|where|why|details|\
         analysis|description|sources|references|means|represents",
    ),
    (
        SignOff,
        "let me know|hope|i hope|note|notes|feel free|would you|if you|please|is there|these|this|the above|i have|\
         i've|here|this means|this format|please provide",
    ),
    (Describes, "the|your|represents|representing"),
    (DescribesField, "this field|this property"),
    (Slot, "your|insert|enter|here|name"),
    (Yes, "yes"),
    (No, "no"),
    (True, "true"),
    (False, "false"),
    (Ditto, "unchanged|ditto|same as before|same as above"),
    (Nothing, "null|none|n/a|unknown|nil|undefined"),
    (
        Numeral,
        "zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty|hundred|\
         half",
    ),
    (
        Multiplier,
        "hundred|hundreds|thousand|thousands|million|millions|billion|billions|trillion|trillions|lakh|lakhs|crore|\
         crores|dozen|dozens|grand|percent|per cent|pct|bn|mn|ish|and a half|plus|pi|halves|thirds|quarters|\
         fourths|fifths|sixths|eighths|tenths|hundredths",
    ),
    (Aside, "confidence|certainty"),
    (Failure, "error|errors|errorcode|refusal"),
    (AnswerKey, "answer|finalanswer|result|value"),
    (Month, "january|february|march|april|may|june|july|august|september|october|november|december"),
    (Weekday, "monday|tuesday|wednesday|thursday|friday|saturday|sunday"),
    (InDate, "st|nd|rd|th|of|the|on|at"),
];
