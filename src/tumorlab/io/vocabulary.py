"""The words for each role, in English, German, French, Spanish, Italian, Portuguese and Chinese.

Patterns are matched against lower case without accents, with a space between words. A stem with
no boundary also matches within a German or Chinese compound.
"""

import re


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _pattern(whole_words: str, stems: str = "") -> re.Pattern[str]:
    words = "|".join(whole_words.split()).replace("_", " ?")
    return re.compile("|".join([rf"\b(?:{words})\b", *stems.split()]))


PERSON = _set(
    "patient subject participant person individual donor woman man case mrn nhs ssn pid "
    "pat pt subj paciente patienten paziente proband sujet 患者 病人"
)
SPECIMEN = _set(
    "sample specimen record study accession slide image img file scan exam registry chart "
    "hospital medical row serial lab"
)
NUMBERED = _set("no nr num number code key index name nummer numero nom nombre nome 编号 姓名")
IDENTIFIER = _set("id ids uid uuid guid identifier barcode mrn ssn pid accession filename")
PERSONAL = _set(
    "surname firstname lastname initials email phone telephone address postcode zipcode"
)
# Many patients share one of these, so it never stands for the patient.
SHARED = _set("visit encounter timepoint doctor physician surgeon reader radiologist provider")

INSTITUTION = _pattern(
    "hospitals? hopital ospedale clinic clinique clinica center centre centro facility infirmary "
    "institute? institution instituto istituto etablissement batch charge lote lotto scanner "
    "biobank laboratory laboratoire laboratorio labor chu inst flow_cell sentrix",
    "krankenhaus einrichtung klinik zentrum standort spital\\b 医院 中心 批次 机构 院区",
)
# These name a site only when they stand alone: "tumour site" and "lab glucose" do not.
PLACE = _set(
    "site sito sitio sede ort lieu local location origin source herkunft origine origen origem "
    "cohort kohorte cohorte coorte study studie etude estudio estudo trial dataset lab plate "
    "platte plaque placa run lot kit operator machine instrument device gerat manufacturer vendor "
    "unit ward department city town country stadt ville ciudad citta cidade land pays pais paese "
    "platform chip array lane sequencer library well freezer pathologist "
    "recruited enrolled 来源 队列 地点 城市"
)
BESIDE_PLACE = NUMBERED | _set(
    "id of at in de di du da do sample patient data recruiting recruitment enrolling enrolment "
    "enrollment collection referring treating clinical medical assay sequencing processing "
    "seq acquisition imaging model type group label"
)
ANATOMY = _pattern(
    "left right head neck trunk torso limbs? arm leg back face hand foot upper lower lobe skin "
    "oral lip bone brain eye ear nose node colon bowel anus anal body tail apex fundus antrum "
    r"cardia c_\d\d_\d haut peau piel sein mama seno pulmon poumon",
    "breast lung liver rect[ua] tongue stomach prostat proximal distal ph?ar[iy]n[xg] lar[iy]n[xg] "
    "c[ao]?ecum sigm ascend descend transvers flexur append kolon gastr pancrea sophag "
    "kidney renal "
    "bladder ovar uter cervi thyroid tonsil palat gingiv bucca gland frontal temporal pariet "
    "occipit cerebell pelvi abdom thora axill extremit scalp quadrant lymph periph central "
    "anterior posterior lateral medial ile[uo] duoden jejun hepat pleur periton nasal cutan "
    "glott mucos acral femur tibia humer spin[ea] vertebr adrenal biliar pylor vulv vagin sinus "
    "肠 肺 肝 胃 左 右",
)
ABSENT = _set(
    "no n none false 0 - never untreated benign nein keine non aucun ninguno ninguna nessuno "
    "nessuna nao nenhum 无 否"
)
ANSWERS = ABSENT | _set(
    "yes y true 1 + ja oui si sim 有 是 present absent positive negative low high normal abnormal"
)
# A quantity, which a hospital's name or a record's number is not.
MEASURE = _pattern(
    "age alter edad eta idade days? weeks? months? years? hours? time stay duration distance size "
    "count counts volume level score pressure cost weight visits admissions cells rbc wbc plt "
    "platelets tage jours dias giorni mm cm ml ul",
    "dauer 年龄 天数",
)
# None of these is a gene's symbol.
CLINICAL = _set(
    "age sex gender bmi height weight stage grade ecog kps karnofsky gleason psa cea ldh nodes "
    "size smoker smoking purity tmb rin batch site year years months days time os pfs dfs rfs "
    "dss status event response outcome id"
)

EVENT = (
    "death died dead deceased alive mortality vital_status recur recurrence recurred relapsed? "
    "rec_(status|time|date) progression tod verstorben deces "
    "rechute muerte recaida morte decesso obito"
)
PROGNOSIS = _pattern(
    f"{EVENT} surv survival survived survie os dfs pfs rfs dss efs ttp",
    "uberleb supervivencia sopravviv sobreviv sobrevida rezidiv recidiv fallec 生存 死亡 复发",
)
FOLLOW_UP = _pattern(
    r"follow_up followed fu fup fustat cens(or\w*|rec|dead)? exit last_(contact|seen|visit|known) "
    "(time|days|weeks|months|years)_(to|until)_(event|diagnosis|dx|cancer|surgery|treatment) "
    "post_(op|operative|treatment|surgery) verification (verified|confirmed)_by "
    "basis_of_diagnosis reference_standard after_(diagnosis|surgery|treatment|biopsy) "
    "observation_(time|period|days|months|years) suivi seguimiento seguimento acompanhamento",
    "nachbeobacht beobachtungs(zeit|dauer) 随访",
)
DURATION = _pattern(
    "time days weeks months years duration zeit tage wochen monate jahre temps duree jours mois "
    "annees tiempo dias meses anos tempo durata giorni mesi anni",
    "dauer 时间 月数",
)
TREATMENT = _pattern(
    "treatment treated chemo ctx surgery operation operated resection resected radiation stage "
    "staging tnm figo ajcc stadium stade estadio stadio traitement tratamiento trattamento "
    "tratamento chirurgie cirugia chirurgia cirurgia",
    "th?erap[iy] th?reapy ectom[iy] ektomie adjuvant chemio chimio quimio behandlung bestrahlung "
    "stadium 化疗 放疗 手术 治疗 分期",
)
# "Tumour stage" is the cancer's, and "fibrosis stage" is not.
BESIDE_TREATMENT = _set("tumor tumour cancer clinical path pathological t n m any received type of")
VITAL = _set("dead died deceased alive living tot lebend vivant decede vivo muerto morto 死亡 存活")
DIAGNOSIS = _pattern("dx", "cancer malign diagnos tumou?r karzinom carcinom krebs 癌 诊断 恶性")
BEFOREHAND = _set(
    "history hx prior previous family baseline pre past risk predicted score cell cells ligand "
    "mother father since familie familiar antecedent antecedents antecedentes previa previo"
)
VERDICT = _set(
    "diagnosis diagnoses dx histology histopathology histological pathology biopsy outcome label "
    "class target malignant malignancy benign stage response verification confirmed final "
    "treatment treated therapy chemotherapy chemo radiotherapy surgery icd"
)
# After a marker's name, as in "HPV status", these name no verdict.
BESIDE_VERDICT = _set("status type code group binary flag result disease patient case")
# On the sample sheet of an archive such as GEO.
LABORATORY = _pattern(
    "contact (extract|label|hyb|scan)_protocol data_processing "
    "library_(strategy|source|selection) data_row_count"
)
DEPOSIT = _pattern(
    "title description comments? relation supplementary source_name contact protocol_ch "
    "(extract|label|hyb|scan)_protocol data_processing"
)
DATE = _pattern("date dob timestamp datetime fecha", "datum 日期")
BIRTH = _pattern("dob yob born", "birth geburt naissance nacimiento nascita nascimento 出生")
