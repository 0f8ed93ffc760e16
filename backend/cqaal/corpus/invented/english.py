"""The words and sentences of the English notes. The rare drug and test names do not exist."""

from cqaal.corpus.invented.grammar import Grammar, Section, compounds, listed

_ORGANS = "liver|lung|kidney|stomach|spleen|bladder|pancreas|colon|thyroid|cornea|sinus|larynx"
_LIMBS = "shoulder|elbow|wrist|knee|ankle|hip|heel|calf|forearm|thumb|eyelid|ear|cheek|thigh|toe"
_SYLLABLES = "al|bre|cor|dov|fen|gal|lum|mer|nov|pel|quin|ros|tav|vel|zan|hex|ib|sul"
_SECOND_SYLLABLES = "ami|ora|eti|uva|ilo|axi|ende|opra|isa|ulo"

_COMMON = {
    "symptom": """headache|fever|cough|dizziness|nausea|fatigue|chest pain|vomiting|palpitations
        shortness of breath|diarrhoea|insomnia|swelling|rash|tinnitus|night sweats|constipation
        numbness|heartburn|chills|thirst|loss of appetite|blurred vision|hoarseness|hiccups|tremor
        drowsiness|fainting|wheezing|jaundice|weight loss|trouble swallowing|unsteady gait""",
    "disease": """hypertension|pneumonia|diabetes|asthma|anaemia|gout|migraine|stroke|eczema
        glaucoma|atrial fibrillation|osteoporosis|influenza|epilepsy|shingles|cataract|measles
        heart failure|malaria|psoriasis|type 2 diabetes|rheumatoid arthritis|sleep apnoea|COPD""",
    "exam": """blood count|ECG|blood pressure|temperature|CT|glucose|heart rate|ultrasound|MRI
        urinalysis|gastroscopy|oxygen saturation|X-ray|auscultation|creatinine|EEG|bone density
        spirometry|sputum culture|HbA1c|C-reactive protein|grip strength|visual acuity""",
    "treatment": """fluids|oxygen|aspirin|insulin|ibuprofen|penicillin|physiotherapy|metformin
        transfusion|acupuncture|ice packs|sutures|plaster cast|dialysis|vitamin D|radiotherapy
        paracetamol|traction|low-salt diet|wound dressing|nebuliser""",
    "body": f"abdomen|chest|head|neck|lower back|heart|skin|throat|limbs|spine|tonsils|{_ORGANS}",
    "other": """parking|visiting hours|insurance forms|transport|work leave|the meal plan|housing
        the blood drive|the head office|the pharmacy queue|gardening|the test centre address""",
    "person": "The patient|She|He|This patient",
    "relative": "mother|father|sister|brother|grandmother|daughter",
    "period": "days|weeks|hours|months|years",
    "trigger": "cold weather|overwork|alcohol|heavy lifting|a long flight|a late night|a hike",
    "denial": "No|Denies|Negative for|Reports no|Free of",
    "result": "unremarkable|broadly normal|slightly raised|low|improved|still pending|unchanged",
    "course": "much better|slowly worsening|on and off|almost gone|no different|worse at night",
    "place": "Example Hospital|the Fictional Clinic|Sampletown Surgery|the Imaginary Centre",
}

_COINED = compounds(_SYLLABLES, _SECOND_SYLLABLES)
_EPONYMS = "|".join(f"{word.capitalize()}n" for word in _COINED)
_RARE = {
    "symptom": compounds(
        "episodic|constant|wandering|stabbing|burning|morning|dull|throbbing|exertional",
        "ache|soreness|cramps|itching|stiffness|coldness|spasms|weakness|tingling|tightness",
        separator=" ",
    )
    + compounds("|".join(_COINED), "lgia|sis"),
    "disease": compounds(
        "acute|chronic|congenital|recurrent", _ORGANS, "infection|cyst|polyp|injury", separator=" "
    )
    + compounds(_EPONYMS, "syndrome|disease|fever", separator=" "),
    "exam": compounds(
        "serum|urine|fasting|free|total",
        "potassium|sodium|calcium|iron|zinc|folate|bilirubin|amylase|cortisol|protein",
        separator=" ",
    )
    + compounds(_EPONYMS, "test|score|index", separator=" "),
    "treatment": compounds("|".join(_COINED), "line|zole|pine|tan|mab|sis")
    + compounds(_ORGANS, "resection|repair|drainage", separator=" "),
    "body": compounds("left|right", _LIMBS, separator=" ")
    + compounds("inner|outer|posterior", "left|right", _LIMBS, separator=" "),
    "other": compounds("|".join(_COINED), "line|care|tan|net"),
}

_HISTORY = """
    {person} developed {symptom} with {symptom} {few} {period} ago, after {trigger}.
    Reports {body} {symptom} for {few} {period}, {course}.
    {denial} {symptom}, {symptom} or {symptom}.
    Known {disease} for {few} years, managed with {treatment}.
    No history of {disease} or {disease}.
    The patient's {relative} had {disease}.
    At {place}, {exam} was {result} and {disease} was suspected.
    Tried {treatment} at home; {symptom} is {course}.
    {person} asked about {any} and {any}.
    An outside letter mentions {any}, without details.
    Smoked for {few} years, about {few} a day.
"""
_EXAMINATION = """
    Today {exam} {many}, {exam} {decimal}.
    The {body} looks normal; pressing the {body} brings on {symptom}.
    Bedside {body} {exam} is {result}.
    Latest {exam}: {decimal} (previously {decimal}).
    On {exam} there is a {decimal} cm shadow near the {body}, possibly {disease}.
    No {symptom} of the {body} or {body}.
    Alert, answers clearly, walked in unaided.
    Also of note: {any}.
    Recorded {any} and {any}.
"""
_COURSE = """
    On day {few}, {symptom} was {course}.
    Started {treatment} and {treatment}, monitoring {exam}.
    Received {treatment} today for {disease}, without incident.
    Dose of {treatment} is {many} mg, {few} times a week.
    Repeat {exam} was {result}, so {treatment} was changed to {treatment}.
    Night staff reported {body} {symptom}, which settled in {few} hours.
    The ward round covered {any} and then {any}.
    Explained {any} to the {relative}.
    The consultant favours {disease} and suggests {exam}.
"""
_DISCHARGE = """
    Diagnoses: 1. {disease}; 2. {disease}.
    {denial} {symptom} now, and {body} {symptom} is {course}.
    Continue {treatment} for {few} weeks.
    Repeat {exam} and {exam} at {place} in {few} weeks.
    Come back if {symptom} or {symptom} returns.
    Protect the {body} and avoid {trigger}.
    To follow up: {any}; {any}.
    Eating and sleeping well, fit to go home.
"""
_CLERICAL = """
    {person} rang to move the appointment by {few} days.
    Confirmed {other} with the {relative}.
    Sent {few} pages of records to {place}.
    Moved to bed {many}.
"""


def grammar() -> Grammar:
    return Grammar(
        sections=[
            Section("Invented history.", listed(_HISTORY), 2, 8),
            Section("Invented examination.", listed(_EXAMINATION), 2, 6),
            Section("INVENTED PROGRESS NOTE\n", listed(_COURSE), 1, 7),
            Section("Invented discharge summary.", listed(_DISCHARGE), 2, 5),
        ],
        without_entities=Section("Invented office note.", listed(_CLERICAL), 1, 3),
        common={slot: listed(words) for slot, words in _COMMON.items()},
        rare=_RARE,
        separator=" ",
    )
