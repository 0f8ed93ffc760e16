"""The words and sentences of the Chinese notes. The rare drug and test names do not exist."""

from cqaal.corpus.invented.grammar import Grammar, Section, compounds, listed

_ORGANS = "肝|肺|肾|胃|脾|胆囊|胰腺|结肠|食管|膀胱|甲状腺|角膜|鼻窦|声带|心包|垂体|输尿管|腮腺"
_LIMBS = "肩|肘|腕|膝|踝|髋|足跟|小腿|前臂|拇指|眼睑|耳廓|面颊|腋窝|锁骨|肋缘|脚趾|手背"
_SYLLABLES = "阿|贝|达|菲|格|卡|洛|美|奈|普|瑞|索|托|维|泽|依|罗|帕"
_SECOND_SYLLABLES = "拉|米|诺|替|西|伐|利|莫|昔|曲|沙|尼"

_COMMON = {
    "symptom": """头痛|发热|咳嗽|头晕|恶心|乏力|胸闷|呕吐|心慌|气短|腹泻|咳痰|失眠|水肿|皮疹|耳鸣
        盗汗|便秘|麻木|反酸|畏寒|鼻塞|口渴|尿频|食欲下降|视物模糊|声音嘶哑|打嗝|手抖|嗜睡|晕厥
        流涕|咯血|抽搐|黄疸|消瘦|吞咽困难|夜间憋醒|走路不稳|记性变差""",
    "disease": """高血压|肺炎|糖尿病|哮喘|冠心病|贫血|痛风|胃溃疡|偏头痛|脑梗死|湿疹|青光眼|房颤
        骨质疏松|流感|癫痫|带状疱疹|白内障|帕金森病|脂肪肝|荨麻疹|心力衰竭|麻疹|疟疾|银屑病
        2型糖尿病|类风湿关节炎|睡眠呼吸暂停""",
    "exam": """血常规|心电图|血压|体温|CT|血糖|心率|超声|尿常规|肝功能|胃镜|核磁共振|血氧|X线片
        听诊|肌酐|血沉|脑电图|骨密度|眼压|肺活量|痰培养|糖化血红蛋白|C反应蛋白|肌力|视力|叩诊""",
    "treatment": """补液|吸氧|阿司匹林|胰岛素|雾化吸入|布洛芬|青霉素|理疗|二甲双胍|输血|针灸|冰敷
        缝合|石膏固定|透析|维生素D|康复训练|换药|放疗|胃肠减压|对乙酰氨基酚|牵引|低盐饮食""",
    "body": f"""腹部|胸部|头部|双肺|颈部|腰部|心脏|皮肤|咽部|四肢|背部|口唇|脊柱|淋巴结|扁桃体
        {_ORGANS}""",
    "other": """陪护安排|饮食习惯|复诊时间|医保手续|作息|探视规定|交通方式|工作情况|家庭住址
        体育爱好|血型登记卡|睡前阅读|头等病房|心愿清单|药房位置|检查室预约号""",
    "person": "患者|病人|该患者|其本人",
    "relative": "母亲|父亲|姐姐|哥哥|外祖母|女儿",
    "period": "天|周|小时|个月|年",
    "trigger": "受凉|劳累|饮酒|搬运重物|长途旅行|熬夜|淋雨|进食生冷|爬山|争吵",
    "denial": "无|否认|未诉|不伴|未再出现",
    "result": "未见异常|大致正常|略高于参考值|偏低|较前改善|结果待回报|与上次相仿",
    "course": "明显减轻|逐渐加重|时轻时重|基本消失|没有变化|夜间尤甚",
    "place": "示例医院|虚构社区诊所|样本镇卫生院|假想康复中心",
}

_RARE = {
    "symptom": compounds(
        "阵发性|持续性|游走性|针刺样|烧灼样|晨起|餐后|活动后|搏动性",
        "隐痛|胀痛|酸痛|绞痛|瘙痒|僵硬|发凉|痉挛|无力|刺痛|紧缩感|坠胀",
    )
    + compounds("酸|胀|灼|钝|闷|跳|抽|涩|冷|刺", "麻|痒|沉|木|紧|软"),
    "disease": compounds("急性|慢性|先天性|复发性", _ORGANS, "炎|囊肿|结核|息肉|损伤")
    + compounds(_SYLLABLES, _SECOND_SYLLABLES, "综合征|病|热"),
    "exam": compounds("血清|尿|空腹|游离|总", "钾|钠|钙|铁|锌|叶酸|胆红素|淀粉酶|皮质醇|蛋白")
    + compounds(_SYLLABLES, _SECOND_SYLLABLES, "试验|评分|指数|因子"),
    "treatment": compounds(_SYLLABLES, _SECOND_SYLLABLES, "林|唑|平|坦|因|定|胶囊|注射液")
    + compounds(_ORGANS, "切除术|修补术|引流术"),
    "body": compounds("左|右|双侧|左侧|右侧", _LIMBS)
    + compounds("左|右", _LIMBS, "内侧|外侧|后方|周围"),
    "other": compounds(_SYLLABLES, _SECOND_SYLLABLES, "林|平|公司|小区|定|中学"),
}

_HISTORY = """
    {person}{few}{period}前{trigger}后出现{symptom}，伴{symptom}。
    {body}{symptom}{few}{period}，{course}。
    {denial}{symptom}、{symptom}及{symptom}。
    起病以来{symptom}{symptom}，{denial}{symptom}。
    既往有{disease}{few}年，平时靠{treatment}控制。
    否认{disease}、{disease}等病史。
    {relative}曾患{disease}。
    曾在{place}做过{exam}，{result}，当时考虑{disease}。
    自行尝试{treatment}，{symptom}{course}。
    {person}主动问起{any}和{any}。
    外院资料里提到{any}，细节不详。
    吸烟{few}年，每日约{few}支，偶尔饮酒。
"""
_EXAMINATION = """
    {exam}{many}，{exam}{decimal}。
    {body}外观正常，{body}按压时{symptom}。
    {body}{exam}{result}。
    {exam}：{decimal}（上次{decimal}）。
    {exam}提示{body}有约{decimal}cm的阴影，不除外{disease}。
    {body}及{body}未见{symptom}。
    神志清楚，对答切题，步入诊室。
    另需留意{any}。
    {any}、{any}已记录在案。
"""
_COURSE = """
    入院第{few}天，{symptom}{course}。
    给予{treatment}、{treatment}，并监测{exam}。
    因{disease}于今日行{treatment}，过程顺利。
    {treatment}{many}mg，每日{few}次。
    复查{exam}{result}，遂停{treatment}，改为{treatment}。
    夜班报告{person}{body}{symptom}，{few}小时后缓解。
    查房时讨论了{any}，也谈到{any}。
    已向{relative}解释{any}。
    会诊意见：{disease}可能性大，建议加做{exam}。
"""
_DISCHARGE = """
    诊断：1.{disease}；2.{disease}。
    目前{denial}{symptom}，{body}{symptom}{course}。
    回家后继续{treatment}，共{few}周。
    {few}周后到{place}复查{exam}和{exam}。
    如再有{symptom}或{symptom}，请及时就诊。
    注意保护{body}，避免{trigger}。
    随访重点：{any}；{any}。
    精神、饮食尚可，准予出院。
"""
_CLERICAL = """
    {person}来电，把预约改到{few}天以后。
    已与{relative}确认{other}。
    资料已转交{place}，共{few}页。
    床位调整到{many}号。
"""


def grammar() -> Grammar:
    return Grammar(
        sections=[
            Section("【虚构·病史】", listed(_HISTORY), 2, 9),
            Section("【虚构·查体】", listed(_EXAMINATION), 2, 7),
            Section("【虚构·病程】\n", listed(_COURSE), 1, 8),
            Section("【虚构·出院】", listed(_DISCHARGE), 2, 5),
        ],
        without_entities=Section("【虚构·事务】", listed(_CLERICAL), 1, 3),
        common={slot: listed(words) for slot, words in _COMMON.items()},
        rare=_RARE,
        separator="",
    )
