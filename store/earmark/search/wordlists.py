"""Words that say little about a subject. They are written as the index folds them: lower case, no accents."""

ENGLISH_GRAMMAR = frozenset(
    """
    a about above after again against all also am among an and another any anyone anything are aren as at be
    because been before being below between both but by can cannot could couldn d did didn do does doesn doing
    don down during each either else etc even ever every few for from further had hadn has hasn have haven
    having he her here hers herself him himself his how however i if in instead into is isn it its itself just
    let ll m many me might more most much must my myself neither no nor not of off on once only onto or other
    our ours out over own per quite rather re really s same shall she should shouldn since so some someone
    something such t than that the their theirs them themselves then there these they this those though through
    to too under unless until up upon us ve very via was wasn we were weren what whatever when where whether
    which while who whom whose why will with within without would wouldn yet you your yours yourself
    """.split()  # noqa: SIM905
)
# Words that are also English terms (die, war, pod, os) are absent.
OTHER_GRAMMAR = frozenset(
    """
    al como con cual cuando de del donde el ella en es esta estan este esto la las lo los mas muy para pero por
    porque puedes que se sobre su sus un una uno y ya
    au aux avec ce ces cette dans des du elle est et il je le les leur mais ne nous ou pas peux pour pourquoi
    quand quel quelle qui quoi sont sur tu une vous
    aber auch auf aus bei das dass dem den der ein eine einem einen einer fur habe ich ihr im ist kann kannst
    nach nicht noch oder sich sie sind und uns vom von warum welche wenn werden wie wir wird wo zu zum zur
    alla che come cosa da dei della di dove gli ha nel nella perche piu puoi quale questa questo sono
    ao em essa esse foi isso mais na nao nas nos onde pode qual quando sao sem ser um uma voce
    а без бы был была было быть в вы где да для до если есть же за и из или к как какои когда ли мне мы на не
    но о он она они от по почему при с так то ты у уже что это я
    가 것 과 그 그것 그리고 나 내 는 도 로 를 만 무엇 뭐 뭐야 수 안 어디 어떤 어떻게 언제 에 에서 와 왜 우리 으로
    은 을 의 이 이것 이거 있어 있다 저 좀 주세요 줘 하고 하는 하다 하면 합니다 해 해줘
    في من على عن مع هل ما ماذا كيف لماذا هذا هذه هو هي את של על עם זה לא מה איך למה אני הוא היא
    """.split()  # noqa: SIM905
)

STOP_WORDS = ENGLISH_GRAMMAR | OTHER_GRAMMAR

# Greetings, thanks and assent. A prompt of these alone is about nothing.
SMALL_TALK = frozenset(
    """
    ahead alright amazing awesome bye carry cheers continue cool excellent fine go going good goodbye got great
    hello hey hi hm hmm k keep kk lgtm looks lot morning nice nope now oh ok okay perfect please pls proceed
    right sorry sounds sure thank thanks thx ty wait well wow yeah yep yes yup
    adelante buenas continua favor gracias hola perfecto si sigue vale bonjour merci oui parfait plait salut
    beaucoup bitte danke dank hallo ja nein super vielen weiter ciao grazie mille perfetto prego obrigada
    obrigado ola sim дальше нет пожалуиста привет продолжаи спасибо хорошо большое 감사 계속 고마워 네 좋아 좋아요
    شكرا نعم תודה כן
    """.split()  # noqa: SIM905
)

# Everyday words and those of all programming. They count in a match, but prove less than a name would.
COMMON_WORDS = frozenset(
    """
    able accept actually add allow almost already always answer app application apply approach argument around
    array ask attribute available avoid away back bad base begin believe best better big bit body book boolean
    bottom break bring broken bug button call came care case cause certain change check choose class clean
    clear close code column command comment common compare complete component consider constant contain
    content convert copy correct count create current data date day decide default define delete describe
    detail difference different directory display done draft draw easy edit element empty enable end enough
    entry error everything exactly example exist expect explain fail failure false fast feature feel field
    figure file fill filter find finish first fix folder follow form format found free friend front full fun
    function game general generate get give group handle happen hard head help helper high hold home hope hour
    idea implement import important improve include info information input inside instance integer interface
    issue item job key kind know language large last late later latest lead learn least leave left less letter
    level library life like likely line link list little live local long look loop low made main make manage
    matter may maybe mean member mention message method mind minute missing mode module month move name nearly
    need never new next night non note nothing number object often old one open option order output page
    paragraph parameter parse part pass people perhaps person pick place plan play point possible prefer
    prepare pretty print probably problem process program project proper property provide public put question
    quick random read ready real reason receive recent recommend refactor remember remove rename replace reply
    repo request require rest result return review rewrite run said say second section see seem send sentence
    separate service set setting several share ship short show side simple simplify single size small sort
    source split src start state statement stay step still stop store story string stuff style suggest summarize
    summary support switch syntax system table take talk task team tell term test text thing think three tidy
    time tiny title today together tomorrow tonight took top true try turn two type understand undo unused
    update usage use useful user usual value variable version view want way week went whole word work world
    write written wrong year yesterday zero
    """.split()  # noqa: SIM905
)

# The rest of plain English and of a beginner's programming. One of them alone seldom names a subject.
ORDINARY_WORDS = frozenset(
    """
    absolute abstract access accident accord account accurate achieve across act action active actual adapt
    addition address adjust admit advance advantage advice affect afraid afternoon afterwards age agree aim
    air alike alive alone along alter alternative although altogether amount analysis analyze angle announce
    annoy anybody anyway anywhere apart apparent appear appropriate area arise arrange arrive article aspect
    assign assume attach attempt attention automatic average aware background balance bar bare basic basis
    bear beat beautiful become beginner behave behavior behaviour behind belong benefit beside besides beyond
    binary black blank block blue board bold border bother bound box brief bright broad build bunch business
    busy buy byte calculate calm capital capture careful cast catch category center centre chain challenge
    chance chapter character charge chart cheap child choice circle city claim clarify classic clever click
    collect collection color colour combine comfortable company comparison compile complain complex complicate
    compute computer concept concern concise conclusion condition conditional confirm confuse connect
    consistent construct context control convenient conversation core corner cost country couple course cover
    crash cross curious custom cut cycle daily danger dark dead deal debug decision declare decrease deep
    definite definition degree demonstrate depend depth descend description design desire despite determine
    develop diagram dictionary diff difficult digit direct direction disable discover discuss distance divide
    doc docstring document double doubt dozen drive drop due duplicate earlier early eat edge effect efficient
    effort eight elegant elsewhere emit encourage engine english enjoy ensure enter entire equal equivalent
    escape especially essential estimate evaluate evening event eventually everybody everyone exact examine
    except exception excess exchange execute exercise exit expand expense experience experiment explanation
    explicit explore express expression extend extra extract extreme eye face fact factor fair fall familiar
    family famous far favorite fit five flat flow fly focus food force forever forget formal former forward
    four frequent fresh functional future gain gap gather generic gentle global goal grab green ground grow
    guess guide half hand hang happy health hear heart heavy height hide hint history hit honest house huge
    human hundred ideal identical identify ignore imagine immediate impact imply impossible inch increase
    indeed indent indentation independent indicate individual initial inline inner insert inspect intend
    intent interest internal introduce invalid invent invert investigate invoke involve iterate join joke jump
    keyword kill lack land layer lazy length lie lift light limit listen literal load locate location logic
    lose loss love luck machine magic maintain major manner manual map mark match material math max maximum
    measure meet mess middle min minimal minimum minor mistake mix model modern modify moment multiple
    multiply natural nature near neat necessary negative nest nine nobody noise none normal notation notice
    nowhere null obtain obvious occur odd offer omit operate operation operator opinion opposite optimize
    ordinary organize origin original otherwise outer outline outside overall overview pair paper parent
    partial particular party past paste path pattern pause percent perform performance period permit personal
    phone phrase physical picture piece plain plenty plus poem polish polite poor popular portion position
    positive potential power practical practice precise predict present press prevent previous primary prime
    principle prior private produce professional progress propose protect prove purpose push quality quarter
    quiet quit quote raise range rare rate raw reach react readable realize recipe recognize record recursion
    recursive red reduce redundant refer reference reflect regard regular reject relate relation relative
    relevant reliable rely remain remind reorder repair repeat rephrase report represent research reset
    resolve resource respect respond response restore reuse reveal reverse revert revise rich rid rise risk
    road room rough round routine row rule safe sample satisfy save scale scene school science scope scratch
    screen script search secure select sense sequence series serious serve seven shape sharp shift shorten
    shut sign signal significant silent similar situation six skill skip sky sleep slight slow smart smooth
    snippet soft software solid solution solve somebody somehow sometimes somewhat somewhere soon sound space
    speak special specific specify speed spell spend spot spread square stack stand standard status steady
    stick straight strange strategy stream strict strong structure study subject substitute succeed success
    sudden suffice suggestion suit suitable sum supply suppose surface surprise swap symbol tall target teach
    technical technique temporary ten tend terrible theory thorough thousand thread throw thus tip tone tool
    topic total touch toward track trade train transform translate travel treat tree trick trivial trouble
    trust truth tweak twice typical typo ugly unclear unexpected unique unit unknown unnecessary unusual upper
    valid variant variety various vary verb verbose verify visible visit voice walk warm warn waste watch
    water weak weather weekend weight weird welcome white wide width win window wish wonder worry worse worst
    worth wrap yield young
    """.split()  # noqa: SIM905
)

# Forms that no stemmer joins: "when did it break?" is answered by "it broke".
_IRREGULAR = """
    become,became begin,began,begun break,broke,broken bring,brought build,built buy,bought catch,caught
    child,children choose,chose,chosen come,came draw,drew,drawn drink,drank drive,drove,driven eat,ate,eaten
    fall,fell,fallen feel,felt fight,fought find,found fly,flew,flown forget,forgot,forgotten freeze,froze,frozen
    get,got,gotten give,gave,given go,went,gone grow,grew,grown hang,hung hear,heard hide,hid,hidden hold,held
    index,indices keep,kept know,knew,known lead,led lose,lost make,made mean,meant meet,met
    overwrite,overwrote,overwritten pay,paid rebuild,rebuilt rewrite,rewrote,rewritten ride,rode,ridden run,ran
    say,said see,saw,seen sell,sold send,sent show,shown sing,sang,sung sit,sat sleep,slept speak,spoke,spoken
    spend,spent stand,stood steal,stole,stolen swim,swam take,took,taken teach,taught tell,told think,thought
    throw,threw,thrown understand,understood wake,woke wear,wore,worn win,won write,wrote,written
"""
WORD_FORMS = {form: forms for group in _IRREGULAR.split() for forms in [group.split(",")] for form in forms}

# Particles and pronouns of Chinese, which has no spaces to set them apart.
STOP_CHARACTERS = "的了是在我你他她它们吗呢吧啊这那么什怎请把和就都也谢好嗯哪"
