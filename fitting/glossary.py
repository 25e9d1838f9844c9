"""What the multilingual model gets wrong: Chinese terms of maths and programming, which it cuts
into characters, and numerals, which it mixes up. Model-written."""

import re

_ENTRIES = """
数组 array arrays; 子数组 subarray subarrays; 序列 sequence sequences; 数列 sequence sequences;
子序列 subsequence subsequences; 字符串 string strings; 子串 substring substrings;
子字符串 substring substrings; 串 string strings; 字符 character characters; 字母 letter letters;
小写 lowercase; 大写 uppercase; 元音 vowel vowels; 辅音 consonant consonants; 单词 word words;
回文 palindrome palindromes palindromic; 前缀 prefix prefixes; 后缀 suffix suffixes;
字典序 lexicographically lexicographical lexicographic;
拼接 concatenate concatenation concatenating; 括号 bracket brackets parentheses; 空格 space spaces;
下标 index indices indexed; 索引 index indices; 元素 element elements; 列表 list lists;
链表 linked list; 栈 stack; 队列 queue; 元组 tuple tuples; 字典 dictionary; 集合 set sets;
子集 subset subsets; 多重集 multiset; 交集 intersection; 并集 union; 矩阵 matrix matrices;
网格 grid; 格子 cell cells square squares; 单元格 cell cells; 棋盘 board chessboard; 行 row rows;
列 column columns; 相邻 adjacent neighboring; 连续 consecutive contiguous continuous;
区间 interval intervals segment segments range; 线段 segment segments; 重叠 overlap overlapping;
排列 permutation permutations arrange; 排序 sort sorted; 升序 ascending increasing;
递增 increasing; 降序 descending decreasing; 递减 decreasing; 严格 strictly; 单调 monotonic;
逆序对 inversion inversions; 反转 reverse reversed; 翻转 flip reverse flipped;
交换 swap swapping exchange; 旋转 rotate rotation; 删除 delete remove removed erase;
移除 remove removed; 插入 insert inserted; 替换 replace replaced; 合并 merge merged;
分割 split partition divide; 划分 partition divide split; 分成 divide split;
操作 operation operations; 次数 number times; 查询 query queries; 询问 query queries;
修改 change modify; 节点 node nodes vertex; 结点 node nodes vertex; 顶点 vertex vertices;
边 edge edges side sides; 树 tree trees; 二叉树 binary tree; 子树 subtree subtrees;
叶子 leaf leaves; 根 root roots rooted; 祖先 ancestor; 深度 depth; 图 graph figure; 有向 directed;
无向 undirected bidirectional; 双向 bidirectional; 连通 connected; 连通块 component components;
连通分量 component components; 路径 path paths; 最短 shortest; 最长 longest; 环 cycle ring;
权值 weight value; 权重 weight weights; 度数 degree degrees; 二分图 bipartite; 生成树 spanning;
染色 paint color painted; 涂 paint painted color; 二进制 binary; 十进制 decimal; 进制 base;
按位 bitwise; 异或 xor; 数位 digit digits; 数字 digit digits number numbers; 位数 digits digit;
个位 units digit; 十位 tens; 取模 modulo; 取余 modulo remainder; 余数 remainder;
整数 integer integers; 正整数 positive integer integers; 非负 nonnegative negative; 负数 negative;
正数 positive; 实数 real; 复数 complex; 有理数 rational; 自然数 natural; 奇数 odd; 偶数 even;
奇偶性 parity; 质数 prime primes; 素数 prime primes; 合数 composite; 互质 relatively prime coprime;
因数 factor factors divisor divisors; 因子 factor factors divisor divisors; 约数 divisor divisors;
倍数 multiple multiples; 最大公约数 greatest common divisor gcd;
最小公倍数 least common multiple lcm; 整除 divisible divides; 除以 divided;
乘以 multiply multiplied; 乘积 product; 之积 product; 之和 sum; 总和 sum total; 之差 difference;
差值 difference; 绝对值 absolute; 平方 square squared; 立方 cube cubic; 平方根 square root;
完全平方数 perfect square; 幂 power powers; 指数 exponent; 对数 logarithm pairs; 阶乘 factorial;
分数 fraction score; 分子 numerator molecule; 分母 denominator; 小数 decimal; 倒数 reciprocal;
比值 ratio; 之比 ratio; 平均值 average mean; 平均数 average mean; 中位数 median; 众数 mode;
方差 variance; 概率 probability; 期望 expected; 随机 random randomly; 等概率 uniformly;
骰子 die dice; 硬币 coin coins; 最大值 maximum largest; 最小值 minimum smallest; 最大化 maximize;
最小化 minimize; 最多 most maximum; 最少 minimum least; 至少 least; 至多 most; 恰好 exactly;
任意 any arbitrary; 互不相同 distinct; 不同 distinct different; 相等 equal; 唯一 unique;
非空 empty; 重复 repeat duplicate duplicates repeated; 出现 appear appears occurrences occurs;
频率 frequency; 长度 length; 个数 number count; 数目 number; 数对 pair pairs;
有序对 ordered pair pairs; 三元组 triple triples triplet triplets; 方案 ways; 代价 cost;
花费 cost spend; 得分 score points; 初始 initially initial; 目标 target;
满足 satisfy satisfies satisfying; 合法 valid; 有效 valid; 判断 determine whether check;
返回 return returns; 输出 print output; 给定 given; 否则 otherwise; 最优 optimally optimal;
轮流 alternately turns; 先手 first; 获胜 wins win winner; 玩家 player players;
回合 turn turns round; 石子 stone stones; 堆 pile piles heap; 卡片 card cards;
怪物 monster monsters; 函数 function functions; 方程 equation equations; 方程组 system equations;
不等式 inequality; 多项式 polynomial polynomials; 系数 coefficient coefficients;
常数 constant constants; 二次 quadratic; 表达式 expression; 化简 simplify; 展开式 expansion;
定义域 domain; 值域 range; 导数 derivative; 等差 arithmetic; 等比 geometric; 公差 difference;
公比 ratio; 向量 vector vectors; 行列式 determinant; 坐标 coordinate coordinates; 原点 origin;
平面 plane; 直线 line lines; 斜率 slope; 轴 axis; 交点 intersection intersect;
相交 intersect intersects; 平行 parallel; 垂直 perpendicular vertical; 中点 midpoint;
对称 symmetric; 三角形 triangle triangles; 直角 right; 锐角 acute; 钝角 obtuse; 等边 equilateral;
等腰 isosceles; 斜边 hypotenuse; 正方形 square squares; 矩形 rectangle rectangles;
长方形 rectangle rectangular; 四边形 quadrilateral; 平行四边形 parallelogram; 梯形 trapezoid;
菱形 rhombus; 五边形 pentagon; 六边形 hexagon; 八边形 octagon; 多边形 polygon; 凸 convex;
对角线 diagonal diagonals; 边长 side length; 周长 perimeter circumference; 面积 area; 体积 volume;
表面积 surface area; 圆 circle circles; 圆心 center; 半径 radius radii; 直径 diameter; 弦 chord;
弧 arc; 切线 tangent; 相切 tangent; 内接 inscribed; 内切 inscribed incircle; 外接 circumscribed;
平分线 bisector; 全等 congruent; 角 angle angles; 弧度 radians; 椭圆 ellipse; 抛物线 parabola;
双曲线 hyperbola; 焦点 focus foci; 渐近线 asymptote; 球 ball balls sphere; 圆柱 cylinder;
圆锥 cone; 立方体 cube; 正方体 cube; 长方体 rectangular box prism; 四面体 tetrahedron;
棱锥 pyramid; 棱柱 prism; 顺时针 clockwise; 逆时针 counterclockwise
"""
GLOSSARY = {term: english for term, *english in map(str.split, _ENTRIES.split(";"))}

_VALUES = [*range(2, 13), 15, 20, 30, 40, 50, 100]
# A word for each of those values. One is left out, since it is also the article.
_COUNTING = (
    "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty "
    "fifty hundred",
    "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf fünfzehn zwanzig dreißig vierzig "
    "fünfzig hundert",
    "dos tres cuatro cinco seis siete ocho nueve diez - doce quince veinte treinta cuarenta "
    "cincuenta cien",
    "deux trois quatre cinq six sept huit neuf dix onze douze quinze vingt trente quarante "
    "cinquante -",
    "dois/duas três quatro cinco seis sete oito nove dez onze doze quinze vinte trinta quarenta "
    "cinquenta cem",
    "- tre quattro cinque - sette otto nove dieci undici dodici quindici venti trenta quaranta "
    "cinquanta -",
    "два/две/двух/двое/двум/двумя три/трех/трёх/трое/тремя четыре/четырех/четырёх/четверо "
    "пять/пяти/пятеро шесть/шести семь/семи восемь/восьми девять/девяти десять/десяти "
    "одиннадцать двенадцать пятнадцать двадцать тридцать сорок пятьдесят сто",
    "mbili/mawili/viwili/wawili/miwili tatu/matatu/vitatu/watatu/mitatu nne/manne/vinne/wanne "
    "tano/matano/vitano/watano sita saba nane tisa kumi - - - ishirini thelathini arobaini "
    "hamsini -",
    "দুই/দুটি/দুটো/দ্বিগুণ তিন/তিনটি/তিনগুণ চার/চারটি পাঁচ/পাঁচটি ছয় সাত আট - দশ - - - - - - - -",
    "రెండు/ఇద్దరు మూడు/ముగ్గురు నాలుగు ఐదు ఆరు ఏడు ఎనిమిది తొమ్మిది పది - - - - - - - -",
)
_MULTIPLES = {
    2: "twice double doppelt zweimal doble вдвое дважды dobro doppio",
    3: "thrice triple dreimal втрое трижды",
    4: "viermal",
    5: "fünfmal",
}
NUMERALS = {
    word: value
    for words in _COUNTING
    for forms, value in zip(words.split(), _VALUES, strict=True)
    for word in forms.split("/")
    if word != "-"
} | {word: value for value, words in _MULTIPLES.items() for word in words.split()}
NUMERALS |= dict(zip("สอง สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ".split(), range(2, 11), strict=True))


def _in_han(number: int) -> str:
    digits = [*zip(f"{number:04}", ("千", "百", "十", ""), strict=True)]
    written = "".join(
        "零" if d == "0" else "一二三四五六七八九"[int(d) - 1] + unit for d, unit in digits
    )
    return re.sub("^一十", "十", re.sub("零+", "零", written).strip("零"))


NUMERALS |= {_in_han(number): number for number in range(2, 2001)} | {"两": 2}
